! Counters that grow evenly become functions of the indices; the others stay as they are.
subroutine pack(a, n, m, buffer, next, gap)
  integer :: n, m, a(n, m), buffer(*), next, gap
  !$acc kernels copy(buffer(1:4000))
  do j = m, 1, -2
    next = next + gap
    do i = 2, n - 1
      next = next + 1
      buffer(next) = a(i, j)
    end do
  end do
  do j = 1, m
    do i = 1, min(j, n)
      buffer(next + 1) = -a(i, j)
      next = next + 1
    end do
  end do
  do i = 1, n
    if (mod(a(i, 1), 3) == 0) next = next + 1
    buffer(next) = buffer(next) + 1
  end do
  !$acc end kernels
end subroutine

program counters
  implicit none
  integer, parameter :: sizes(3) = [50, 1, 0]
  integer :: a(50*31), got(4000), wanted(4000), i, j, k, n, next, last
  interface
    integer(c_int) function rows_are_right() bind(c)
      use iso_c_binding
    end function
  end interface
  a = [(i, i = 1, size(a))]
  do k = 1, 3
    n = sizes(k)
    got = 0
    next = 5
    call pack(a, n, 31, got, next, k)
    wanted = 0
    last = 5
    do j = 31, 1, -2
      wanted(last + k + 1:last + k + n - 2) = a((j - 1)*n + 2:j*n - 1)
      last = last + k + max(n - 2, 0)
    end do
    do j = 1, 31
      wanted(last + 1:last + min(j, n)) = -a((j - 1)*n + 1:(j - 1)*n + min(j, n))
      last = last + min(j, n)
    end do
    do i = 1, n
      if (mod(i, 3) == 0) last = last + 1
      wanted(last) = wanted(last) + 1
    end do
    if (next /= last .or. any(got /= wanted)) error stop 1
  end do
  if (rows_are_right() == 0) error stop 2
  print '(a)', 'ok'
end program
