! Checks extension, constructors, default values, bound procedures, defined operators and ASSOCIATE on both sides.
module shapes
  implicit none
  type point
    real(8) :: x = 1, y = 2
    integer(1) :: tag = 3
  contains
    procedure :: length
    procedure, non_overridable, pass(self) :: along
    procedure, private :: plus
    generic :: operator(+) => plus
  end type
  type, extends(point) :: body
    integer :: hits(2) = [4, 5]
  contains
    procedure :: length => longer
  end type
  type mesh
    integer :: n
    real(8), allocatable :: u(:), v(:)
    character(:), allocatable :: title
  end type
  interface assignment(=)
    module procedure from_number
  end interface
  type(point), parameter :: origin = point(0, 0, 9_1)
contains
  real(8) function length(self)
    class(point), intent(in) :: self
    length = abs(self%x) + abs(self%along(2))
  end function
  real(8) function longer(self)
    class(body), intent(in) :: self
    longer = length(self) + sum(self%hits)
  end function
  real(8) function along(axis, self)
    integer, intent(in) :: axis
    class(point), intent(in) :: self
    along = merge(self%x, self%y, axis == 1)
  end function
  type(point) function plus(a, b)
    class(point), intent(in) :: a, b
    plus%x = a%x + b%x
    plus%y = a%y + b%y
  end function
  subroutine from_number(p, i)
    type(point), intent(out) :: p
    integer, intent(in) :: i
    p%y = i
  end subroutine

  subroutine bump(counts)
    integer :: counts(:)
    counts = counts + 1
  end subroutine

  real(8) function measure(i, b)
    !$acc routine seq
    integer, intent(in) :: i
    type(body), intent(inout) :: b
    type(point) :: p, q(2)
    type(body) :: pair(2)
    p = i
    q(2) = point(y=p%x, x=p%y) + origin
    b = body(x=q(2)%x, y=7, hits=i)
    b%point = b%point + q(1)
    call bump(pair%hits(2))
    associate (h => b%hits, twice => 2*b%x, xs => q%x, before => real(b%x, 8))
      h(2) = nint(twice)
      b%x = 0
      measure = twice + b%length() + b%point%length() + sum(xs) + origin%tag + p%tag + before + pair(2)%hits(2)
    end associate
  end function

  subroutine project(self, onto)
    class(point), intent(in) :: self
    real(8), intent(out) :: onto(2)
    integer :: axis
    !$acc parallel loop copyout(onto)
    do axis = 1, 2
      onto(axis) = self%along(axis)
    end do
  end subroutine

  subroutine smooth(grid)
    class(mesh), intent(inout) :: grid
    integer :: i
    !$acc enter data copyin(grid)
    !$acc parallel loop copy(grid%u) copyin(grid%v) present(grid)
    do i = 1, grid%n
      grid%u(i) = grid%v(i) + grid%n
    end do
    !$acc exit data delete(grid)
    associate (u => grid%u, again => grid%u, tail => grid%v(2:))
      !$acc kernels
      do i = 2, grid%n
        u(i) = again(i - 1) + tail(i - 1)
      end do
      !$acc end kernels
    end associate
  end subroutine
end module

program derived_types
  use shapes
  implicit none
  integer, parameter :: n = 60
  type(body) :: bodies(n), b
  type(mesh) :: grid
  real(8) :: got(n)
  integer :: i
  !$acc parallel loop copy(bodies) copyout(got)
  do i = 1, n
    got(i) = measure(i, bodies(i))
  end do
  do i = 1, n
    if (got(i) /= 42 + 7*i) error stop 1
    got(i) = measure(i, b)
    if (b%y /= bodies(i)%y .or. b%tag /= bodies(i)%tag .or. any(b%hits /= bodies(i)%hits)) error stop 2
  end do
  grid = mesh(n, [(0d0, i = 1, n)], [(1d0*i, i = 1, n)], 'plate')
  call smooth(grid)
  if (any(grid%u /= [(n + i*(i + 1)/2, i = 1, n)])) error stop 3
  call project(point(5, 6), got(:2))
  if (any(got(:2) /= [5, 6])) error stop 4
  print '(a)', 'ok'
end program
