! Checks regions that follow each other: those that become one kernel, and those that look alike but must not.
program fused
  use openacc
  implicit none
  integer, parameter :: n = 70, m = 45
  integer :: a(0:n+1,m), b(0:n+1,m), c(0:n+1,m), expected(0:n+1,m), i, j, k, t, total, last
  a = reshape([(mod(7*i, 11), i = 1, size(a))], shape(a))
  b = -1
  c = -2
  total = 0
  last = n
  !$acc data copyin(a) copy(b, c)
  !$acc parallel loop collapse(2) present(a, b)
  do j = 1, m
    do i = 1, last
      t = a(i-1,j) + a(i+1,j)
      b(i,j) = t
    end do
  end do
  ! This one is wider along i and narrower along j.
  !$acc parallel loop collapse(2) present(b, c) reduction(+:total)
  do k = 2, m - 1
    do i = 0, last + 1
      if (i == 5) cycle
      t = 2 * b(i,k)
      c(i,k) = t
      total = total + t
    end do
  end do
  !$acc end data
  expected = -1
  expected(1:n,:) = a(0:n-1,:) + a(2:n+1,:)
  if (any(b /= expected)) error stop 1
  expected = 2 * expected
  expected(:,[1, m]) = -2
  expected(5,:) = -2
  if (any(c /= expected)) error stop 2
  if (total /= sum(expected(:,2:m-1)) + 2 * (m - 2)) error stop 3

  ! A neighbour's value, a sum that the next region needs, and a scalar whose host value must be the one used.
  total = 0
  t = 3
  !$acc parallel loop
  do i = 0, n + 1
    b(i,1) = i
  end do
  !$acc parallel loop reduction(+:total)
  do i = 1, n
    c(i,1) = b(i+1,1)
    total = total + 1
  end do
  !$acc parallel loop
  do i = 1, n
    c(i,1) = c(i,1) + total
  end do
  !$acc parallel loop private(t)
  do i = 1, n
    t = c(i,1)
    c(i,1) = 2 * t
  end do
  !$acc parallel loop
  do i = 1, n
    c(i,1) = c(i,1) + t
  end do
  ! With the directives ignored, `t` is not private.
  if (acc_get_device_type() == acc_device_host) c(1:n,1) = c(1:n,1) - t + 3
  if (any(c(1:n,1) /= [(2 * (i + 1 + n) + 3, i = 1, n)])) error stop 4

  ! These share an array, but cross it in different directions.
  !$acc parallel loop collapse(2)
  do j = 1, m
    do i = 1, m
      b(i,j) = a(i,j)
    end do
  end do
  !$acc parallel loop collapse(2)
  do j = 1, m
    do i = 1, m
      expected(i,j) = a(j,i)
    end do
  end do
  if (any(b(1:m,:) /= transpose(expected(1:m,:)))) error stop 6
  expected = c

  ! The first nest is empty.
  last = 1
  !$acc parallel loop
  do i = 2, last - 1
    c(i,2) = 7
  end do
  !$acc parallel loop
  do i = 0, last
    c(i,2) = i
  end do
  if (any(c(0:2,2) /= [0, 1, expected(2,2)])) error stop 5
  print '(a)', 'ok'
end program
