! Checks a shifted assignment to a member of a polymorphic object, whose temporary is sized by other members.
module grids
  implicit none
  type grid
    integer :: nx
    integer, allocatable :: u(:,:)
  end type
contains
  subroutine shift(g)
    class(grid), intent(inout) :: g
    !$acc kernels copy(g%u)
    g%u(2:g%nx,:) = g%u(1:g%nx-1,:) + 1
    !$acc end kernels
  end subroutine
end module
program driver
  use grids
  implicit none
  type(grid) :: g
  integer :: i
  g%nx = 90
  g%u = spread([(10*i, i = 1, 100)], 2, 30)
  call shift(g)
  if (any(g%u /= spread([(merge(10*i - 9, 10*i, i >= 2 .and. i <= 90), i = 1, 100)], 2, 30))) error stop 1
  print '(a)', 'ok'
end program
