! Checks records with polymorphic, procedure and deferred-length components, arrays with untrue bounds, and partial DATA.
module solvers
  implicit none
  type grid
    integer :: n = 0
    real(8), allocatable :: x(:)
  end type
  type, extends(grid) :: stretched
    real(8) :: ratio = 2
  end type
  type solver
    character(:), allocatable :: name
    class(grid), pointer :: mesh => null()
    class(grid), allocatable :: levels(:)
    class(*), pointer :: user => null()
    procedure(), pointer, nopass :: report => null()
    character(len=:), allocatable :: notes(:)
    real(8) :: gain = 3
    real(8), allocatable :: u(:)
  end type
contains
  real(8) function weight(mesh, i)
    !$acc routine seq
    class(grid), intent(in) :: mesh
    integer, intent(in) :: i
    weight = mesh%x(i)*mesh%n
  end function

  real(8) function response(this, i)
    !$acc routine seq
    type(solver), intent(in) :: this
    integer, intent(in) :: i
    real(8), allocatable :: terms(:)
    integer :: status
    allocate(terms(2), stat=status)
    if (status /= 0) call exit(2)
    terms = [this%gain*this%u(i), weight(this%mesh, i)]
    response = sum(terms)
    if (allocated(terms)) deallocate(terms)
  end function

  subroutine start(this)
    type(solver), intent(inout) :: this
    integer :: i
    !$acc parallel loop
    do i = 1, this%mesh%n
      this%u(i) = 2*this%mesh%x(i)
    end do
  end subroutine

  real(8) function total_weight(mesh) result(total)
    class(grid), intent(in) :: mesh
    integer :: i
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, 3
      total = total + weight(mesh, i)
    end do
  end function
end module

subroutine fill(a, rows, n, x, flag)
  integer :: rows, n, a(rows, 1), x(1), flag(1)
  !$acc parallel
  !$acc loop
  do j = 1, n
    x(j) = lookup(j)
    if (x(j) == 8) flag(1) = 1
    if (x(j) < 0) call abort
    do i = 1, rows
      a(i, j) = a(i, j) + i*j
    end do
  end do
  !$acc end parallel loop
end subroutine

! The pool is longer than it is declared here, and the work array is shorter.
subroutine spread_out(n, start, work, room)
  integer :: start, room, work(room), pool
  common /memory/ pool(1)
  !$acc parallel loop
  do i = 1, n
    pool(start + i) = work(i)
  end do
end subroutine

subroutine count_arguments(a, b, count)
  integer, allocatable :: a(:)
  integer, optional :: b(2)
  integer :: count
  !$acc data copyin(a, b)
  !$acc host_data use_device(a, b)
  count = merge(1, 0, allocated(a)) + merge(10, 0, present(b))
  !$acc end host_data
  !$acc end data
end subroutine

integer function lookup(j)
  !$acc routine seq
  integer :: c(3), d(2, 0:1), other
  data c(1), other, c(2:3) /1, 0, 2*3/
  data ((d(i, k), k = 0, 1), i = 1, 2) /4, 5, 6, 7/
  lookup = c(mod(j, 3) + 1) + d(1, 1)
end function

program habits
  use solvers
  implicit none
  type(stretched), target :: mesh
  type(solver), target :: all(2)
  type(solver), pointer :: one
  real(8) :: results(3, 2)
  integer :: a(5, 300), x(300), flag(1), i, k, pool
  integer, allocatable :: work(:)
  common /memory/ pool(2000)
  interface
    subroutine count_arguments(a, b, count)
      integer, allocatable :: a(:)
      integer, optional :: b(2)
      integer :: count
    end subroutine
  end interface

  mesh%n = 3
  mesh%x = [1, 2, 3]
  do k = 1, 2
    all(k)%name = 'explicit'
    all(k)%mesh => mesh
    all(k)%gain = k
    allocate(all(k)%u(3))
    call start(all(k))
  end do
  !$acc enter data copyin(all)
  do k = 1, 2
    !$acc enter data copyin(all(k)%u, all(k)%mesh) copyin(all(k)%mesh%x)
  end do
  !$acc parallel loop private(one) present(all)
  do k = 1, 2
    one => all(k)
    do i = 1, 3
      results(i, k) = response(one, i)
    end do
  end do
  if (any(results /= reshape([5, 10, 15, 7, 14, 21], [3, 2]))) error stop 1
  if (total_weight(mesh) /= 18) error stop 2

  a = 1
  flag = 0
  call fill(a, 5, 300, x, flag)
  if (a(5, 300) /= 1501 .or. any(x(298:) /= [8, 8, 6]) .or. flag(1) /= 1) error stop 3
  work = x
  call spread_out(300, 1500, work, 100000000)
  if (any(pool(1501:1800) /= x)) error stop 4
  call count_arguments(work, count=i)
  call count_arguments(work, x, k)
  if (i /= 1 .or. k /= 11) error stop 5

  k = 0
  !$acc parallel loop seq reduction(+:k)
  do while (i < 4)
    i = i + 1
    k = k + i
  end do
  if (k /= 9) error stop 6
  print '(a)', 'ok'
end program
