! Checks sweeps along columns, rows of a sparse matrix, a team's arrays in shared memory, a transpose with two sums, and
! many brief regions.
program sweeps
  implicit none
  integer, parameter :: n = 150, levels = 40, side = 1500
  integer :: q(n,levels,3), expected(n,levels,3), start(n+1), column(9*n), x(n), y(n), i, j, k, m, largest
  integer :: first(levels), second(levels), turned(levels,n)
  integer(8) :: total
  integer(2), allocatable :: plane(:,:), flipped(:,:)
  q = reshape([(mod(7*i, 11), i = 1, size(q))], shape(q))
  expected = q
  do k = 2, levels
    expected(:,k,:) = expected(:,k,:) + mod(expected(:,k-1,:), 5)
  end do
  do k = levels - 2, 1, -2
    expected(:,k,1) = expected(:,k,1) - expected(:,k+2,1)
  end do
  !$acc parallel loop gang vector copy(q)
  do i = 1, n
    do k = 2, levels
      do m = 1, 3
        q(i,k,m) = q(i,k,m) + mod(q(i,k-1,m), 5)
      end do
    end do
    do k = levels, 3, -2
      j = k - 2
      q(i,j,1) = q(i,j,1) - q(i,k,1)
    end do
  end do
  if (any(q /= expected)) error stop 1

  start = [(1 + 9 * (i - 1) - mod(i - 1, 8), i = 1, n + 1)]
  column = [(1 + mod(5 * k, n), k = 1, 9 * n)]
  x = [(i, i = 1, n)]
  !$acc parallel loop copyout(y)
  do i = 1, n
    m = 0
    !$acc loop reduction(+:m)
    do k = start(i), start(i+1) - 1
      m = m + x(column(k))
    end do
    y(i) = m
  end do
  if (any(y /= [(sum(x(column(start(i):start(i+1)-1))), i = 1, n)])) error stop 2

  !$acc parallel loop gang private(first, second) copyout(turned)
  do i = 1, n
    !$acc cache(first, second(1:levels))
    !$acc loop vector
    do k = 1, levels
      first(k) = i + k
      second(k) = i * k
    end do
    !$acc loop vector
    do k = 1, levels
      turned(k,i) = first(levels+1-k) + second(1+mod(k,levels))
    end do
  end do
  do i = 1, n
    if (any(turned(:,i) /= [(i + levels + 1 - k + i * (1 + mod(k, levels)), k = 1, levels)])) error stop 3
  end do

  allocate (plane(side,4*side), flipped(4*side,side))
  do j = 1, 4 * side
    plane(:,j) = int(mod(j + [(3 * i, i = 1, side)], 1000), 2)
  end do
  total = 5
  largest = 0
  !$acc parallel loop collapse(2) reduction(+:total) reduction(max:largest) copyout(flipped)
  do j = 1, 4 * side
    do i = 1, side
      flipped(j,i) = plane(i,j)
      total = total + plane(i,j)
      largest = max(largest, int(plane(i,j)))
    end do
  end do
  if (any(flipped /= transpose(plane)) .or. total /= 5 + sum(int(plane, 8)) .or. largest /= 999) error stop 4

  y = 0
  !$acc data copy(y)
  do k = 1, 100
    call add(y, k)
  end do
  !$acc end data
  if (any(y /= 5050)) error stop 5
  print '(a)', 'ok'
contains
  subroutine add(to, amount)
    integer :: to(n), amount, i
    !$acc parallel loop present(to)
    do i = 1, n
      to(i) = to(i) + amount
    end do
  end subroutine
end program
