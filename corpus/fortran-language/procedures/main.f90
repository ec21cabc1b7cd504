! Checks generic, elemental, recursive, internal and array-valued procedures, and each way of passing an argument.
module tools
  implicit none
  private
  public :: work, twice, on_host, operator(.dot.)
  interface twice
    module procedure twice_integer, twice_real, twice_row
  end interface
  interface operator(.dot.)
    module procedure inner
  end interface
  interface abs
    module procedure truth_size
  end interface
contains
  elemental integer function twice_integer(i)
    integer, intent(in) :: i
    twice_integer = 2*i
  end function
  real(8) function twice_real(x) result(y)
    real(8), value :: x
    x = x + x
    y = x + 0.5d0
  end function
  function twice_row(v) result(w)
    integer, intent(in) :: v(:)
    integer :: w(0:2*size(v) - 1)
    w(0::2) = v
    w(1::2) = -v
  end function
  pure integer function inner(a, b)
    integer, intent(in) :: a(:), b(:)
    inner = sum(a*b)
  end function
  integer function truth_size(truth)
    logical(1), intent(in) :: truth
    truth_size = merge(10, 20, truth)
  end function
  recursive integer function fibonacci(k) result(f)
    integer, intent(in) :: k
    f = k
    if (k < 2) return
    f = fibonacci(k - 1) + fibonacci(k - 2)
  end function
  elemental subroutine swap(a, b)
    integer, intent(inout) :: a, b
    integer :: t
    t = a; a = b; b = t
  end subroutine
  integer function scaled(i, by, plus)
    integer, intent(in) :: i
    integer, intent(in), optional :: by, plus(:)
    scaled = i
    if (present(by)) scaled = scaled*by
    if (present(plus)) scaled = scaled + sum(plus)
  end function
  integer function handed_on(i, by)
    integer, intent(in) :: i
    integer, intent(in), optional :: by
    handed_on = scaled(i, by)
  end function
  subroutine number(count, flat)
    integer :: count, flat(*), k
    do k = 1, count
      flat(k) = flat(k) + k
    end do
  end subroutine
  subroutine add_to(total, amount)
    integer :: total, amount
    total = total + amount
    total = total + amount
  end subroutine
  integer function on_host(i)
    !$acc routine seq bind(on_device)
    integer, intent(in) :: i
    on_host = i
  end function
  integer function on_device(i)
    !$acc routine seq
    integer, intent(in) :: i
    on_device = -i
  end function

  integer function borrowed(i, grid)
    integer, intent(in) :: i
    integer, intent(inout), target :: grid(:, :)
    integer, pointer :: edge(:)
    integer, allocatable :: ramp(:)
    allocate(ramp(0:i))
    ramp = 2
    edge => grid(1, :)
    edge(2) = sum(ramp) + lbound(ramp, 1)
    edge => grid(:, 2)
    edge(2:) = grid(:3, 2)
    borrowed = edge(2)
    deallocate(ramp)
  end function

  subroutine work(i, grid, r)
    !$acc routine seq
    integer, intent(in) :: i
    integer, intent(inout) :: grid(:, :)
    integer, intent(out) :: r(:)
    integer :: row(size(grid, 1)), calls, k
    calls = 0
    row = [(i + k, k = 1, size(row))]
    call number(12, grid)
    call number(3, grid(2, :))
    call number(4, grid(2:3, 1:3:2))
    call number(2, row(2))
    call swap(grid(:, 1), row)
    r(1) = twice(i) + nint(twice(1d0*i)*2) + abs(logical(i > 2, 1)) + abs(-i)
    r(2:9) = twice(row)
    r(10) = (row .dot. grid(:, 2)) + sum(twice(grid))
    r(11) = fibonacci(modulo(i, 7)) + borrowed(i, grid)
    r(12) = scaled(i) + scaled(i, 3) + scaled(plus=row(::2) + 1, i=i) + handed_on(i) + handed_on(i, by=5)
    call add_to(r(12), (r(12)))
    r(13:14) = counted()
    r(15) = calls
  contains
    integer function counted()
      calls = calls + 1
      counted = row(2) + calls
    end function
  end subroutine
end module

program procedures
  use tools, doubled => twice
  implicit none
  integer, parameter :: n = 70
  integer :: grids(4, 3, n), r(17, n), grid(4, 3), want(15), offset, i
  integer, external :: elsewhere
  grids = 1
  offset = 1000
  !$acc parallel loop copy(grids) copyout(r)
  do i = 1, n
    call work(i, grids(:, :, i), r(:15, i))
    r(16, i) = moved(doubled(i)) + elsewhere(i)
    r(17, i) = on_host(i)
  end do
  do i = 1, n
    grid = 1
    call work(i, grid, want)
    if (any(grid /= grids(:, :, i))) error stop 1
    if (any(want /= r(:15, i))) error stop 2
    if (r(16, i) /= 1000 + 2*i + i*i .or. r(17, i) /= -i) error stop 3
  end do
  print '(a)', 'ok'
contains
  integer function moved(k)
    integer, intent(in) :: k
    moved = k + offset
  end function
end program

integer function elsewhere(k)
  elsewhere = k*k
end function
