! Checks what kernels finds without directives: temporaries, last values, flags, reductions, and true dependences.
module helpers
  implicit none
  integer :: saved = -1
contains
  subroutine ramp(m, w, base)
    !$acc routine seq
    integer, intent(in) :: m, base
    integer, intent(out) :: w(m)
    integer :: k
    do k = 1, m
      w(k) = base + k
    end do
  end subroutine
end module

program found
  use helpers
  implicit none
  integer, parameter :: n = 301, m = 7
  integer :: a(n, m), flat(n*m), column(m), work(m), filled(n)
  integer :: i, j, k, total, top, flag, last, held, where, none, halved

  total = 5; top = -1; flag = 0; held = 0; where = 0; none = 0; column = 100
  !$acc kernels
  do i = 1, n
    call ramp(m, work, 10*i)
    do k = 2, m
      work(k) = work(k) + work(k-1)
    end do
    a(i, :) = work
  end do
  do j = 1, m
    do i = 1, n
      last = a(i, j)
      flat((j-1)*n + i) = last
      total = total - last
      if (last > top) top = last
      if (last == 11) flag = 1
      column(j) = column(j) + last
    end do
  end do
  do j = 1, m
    do i = 1, none
      saved = i
    end do
  end do
  do i = 1, n
    if (mod(a(i, 1), 7) == 0) held = i
    if (mod(a(i, 1), 9) == 0) where = i
    filled(i) = held
  end do
  do 30 i = 1, n
    halved = a(i, 1)
    go to 20
10  halved = halved / 2
20  if (halved > 9) go to 10
    a(i, 2) = halved
30 continue
  !$acc end kernels

  if (i /= n + 1 .or. saved /= -1 .or. flag /= 1) error stop 1
  do j = 1, m
    if (any(flat((j-1)*n+1:j*n) /= [(10*i*j + j*(j+1)/2, i = 1, n)])) error stop 2
    if (column(j) /= 100 + sum(flat((j-1)*n+1:j*n))) error stop 3
  end do
  if (total /= 5 - sum(flat) .or. top /= maxval(flat) .or. last /= flat(n*m)) error stop 4
  if (where /= 296 .or. any(filled(2:) /= [(i - mod(i-2, 7), i = 2, n)]) .or. filled(1) /= 0) error stop 5
  if (a(1, 2) /= 5 .or. a(n, 2) /= 5 .or. a(3, 2) /= 7) error stop 6
  print '(a)', 'ok'
end program
