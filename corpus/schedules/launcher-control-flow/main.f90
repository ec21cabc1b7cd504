! Checks what a launcher runs between kernels: loops, branches on device data, jumps, last values and aliases.
program steering
  implicit none
  integer, parameter :: n = 777
  integer :: a(n), b(n), limit(2), want(n), grid(5,4,3,2,6)
  integer :: i, j, k, l, m, sweep, total, last, found, expected
  a = 1; b = 0; limit = [3, 40000]
  found = 0
  !$acc kernels copy(a, b) copyin(limit)
  do sweep = 1, limit(1) + 10
    total = 0
    do i = 1, n
      last = a(i) + i
      b(i) = last
      total = total + a(i)
    end do
    if (total > limit(2)) exit
    if (b(2) == 4) then
      a(1) = 100
      cycle
    end if
    do i = 1, n
      a(i) = 2*a(i) + mod(sweep, 2)
    end do
  end do
  j = 0
10 j = j + 1
  do i = 1, n
    b(i) = b(i) + j
    if (a(i) > 60) found = 1
  end do
  if (b(n) < 850) go to 10
  associate (tail => b(n-9:n))
    do k = 1, 10
      tail(k) = -tail(k)
    end do
  end associate
  !$acc end kernels
  ! a runs 1, 3, 6, 13, 26, 53, and 53*777 is the first total over the limit.
  if (sweep /= 6 .or. total /= 53*n .or. last /= 53 + n .or. found /= 0) error stop 1
  if (j /= 6 .or. i /= n + 1 .or. k /= 11) error stop 2
  want = [(53 + i + 21, i = 1, n)]
  want(n-9:) = -want(n-9:)
  if (any(b /= want) .or. any(a /= 53)) error stop 3

  ! Five loops share three axes, and a triangular nest keeps its shape.
  !$acc parallel loop collapse(5) copyout(grid)
  do m = 6, 1, -1
    do l = 1, 2
      do k = 1, 3
        do j = 1, 4
          do i = 1, 5
            grid(i,j,k,l,m) = i + 5*(j - 1 + 4*(k - 1 + 3*(l - 1 + 2*(m - 1))))
          end do
        end do
      end do
    end do
  end do
  if (any(reshape(grid, [720]) /= [(i, i = 1, 720)])) error stop 4
  total = 0
  !$acc parallel loop reduction(+:total)
  do j = 1, 300
    k = j*j
    !$acc loop reduction(+:total)
    do i = j, 2*j
      total = total + mod(k + i, 7)
    end do
  end do
  expected = 0
  do j = 1, 300
    expected = expected + sum([(mod(j*j + i, 7), i = j, 2*j)])
  end do
  if (total /= expected) error stop 5

  ! Code outside any loop runs once in each gang.
  total = 5
  !$acc parallel num_gangs(9) reduction(+:total)
  total = total + 2
  !$acc loop gang
  do i = 1, 100
    total = total + 1
  end do
  !$acc end parallel
  if (total /= 123) error stop 6
  print '(a)', 'ok'
end program
