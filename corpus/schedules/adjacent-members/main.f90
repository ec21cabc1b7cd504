! Checks adjacent regions that pass values through a member, and through the subscript of one.
program adjacent_members
  implicit none
  integer, parameter :: n = 2001
  type field
    integer :: u(n)
  end type
  type(field) :: box, pair(2)
  integer :: a(n), i, k
  box%u = [(i, i = 1, n)]
  pair(1)%u = 1
  pair(2)%u = 2
  k = 1
  !$acc data copy(box, pair, a)
  !$acc parallel loop present(box, a)
  do i = 1, n
    a(i) = box%u(n + 1 - i)
  end do
  !$acc parallel loop present(box, a)
  do i = 1, n
    box%u(i) = a(i) + 1
  end do
  !$acc end data
  if (any(box%u /= [(n + 2 - i, i = 1, n)])) error stop 1

  !$acc data copy(pair, a)
  !$acc kernels present(a)
  do i = 1, n
    k = 2
    a(i) = i
  end do
  !$acc end kernels
  !$acc kernels present(pair, a)
  do i = 1, n
    a(i) = a(i) + pair(k)%u(i)
  end do
  !$acc end kernels
  !$acc end data
  if (any(a /= [(i + 2, i = 1, n)])) error stop 2
  call present_subscript
  print '(a)', 'ok'
contains
  subroutine present_subscript
    integer :: chosen
    chosen = 1
    !$acc data copy(chosen, pair)
    !$acc serial present(chosen)
    chosen = 2
    !$acc end serial
    !$acc parallel loop present(chosen)
    do i = 1, n
      a(i) = pair(chosen)%u(i)
    end do
    !$acc end data
    if (any(a /= 2)) error stop 3
  end subroutine
end program
