! Checks tiled products whose inner loop is in a function, or whose operands are scaled.
module products
  implicit none
  integer, parameter :: n = 364, m = 36
  real(8) :: a(m, n), b(m, n), rows(n, m)
  !$acc declare create(a, b, rows)
contains
  pure real(8) function distance(count, x, y)
    !$acc routine seq
    integer, intent(in) :: count
    real(8), intent(in) :: x(count), y(0:count - 1)
    integer :: k

    distance = 0
    do k = 1, count
      distance = distance + k*(x(k) - y(k - 1))**2
    end do
  end function

  pure real(8) function overlap(x, y)
    !$acc routine seq
    real(8), intent(in) :: x(:), y(:)
    integer :: k

    overlap = size(y)
    do k = lbound(x, 1), size(x)
      overlap = overlap + min(x(k), y(k))
    end do
  end function

  pure real(8) function entry_of(i, j)
    !$acc routine seq
    integer, intent(in) :: i, j

    entry_of = dot_product(a(:, i), b(:, j))
  end function

  subroutine through_sections(on, c)
    logical, intent(in) :: on
    real(8), intent(inout) :: c(n, n)
    integer :: i, j

    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + distance(m - 1, a(2:, i), b(:, j))
      end do
    end do
  end subroutine

  subroutine through_rows(on, c)
    logical, intent(in) :: on
    real(8), intent(inout) :: c(n, n)
    integer :: i, j

    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + 2*overlap(rows(i, m:3:-1), b(2:m - 1, j))
      end do
    end do
  end subroutine

  subroutine through_the_module(on, c)
    logical, intent(in) :: on
    real(8), intent(inout) :: c(n, n)
    integer :: i, j

    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        c(i, j) = c(i, j) - entry_of(i, j)
      end do
    end do
  end subroutine

  subroutine scaled(on, alpha, c)
    logical, intent(in) :: on
    real(8), intent(in) :: alpha
    real(8), intent(inout) :: c(n, n)
    real(8) :: factor
    integer :: i, j, k

    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        do k = 1, m
          factor = alpha*b(k, j)
          c(i, j) = c(i, j) + factor*a(k, i)
        end do
      end do
    end do
  end subroutine
end module

program product_functions
  use products
  implicit none
  real(8), save :: c(n, n, 2) = 1
  integer :: i

  a = reshape([(mod(7*i, 11) - 5, i = 1, m*n)], [m, n])
  b = reshape([(mod(5*i, 13) - 3, i = 1, m*n)], [m, n])
  rows = reshape(b, [n, m])
  !$acc update device(a, b, rows)
  do i = 1, 2
    call through_sections(i == 2, c(:, :, i))
    call through_rows(i == 2, c(:, :, i))
    call through_the_module(i == 2, c(:, :, i))
    call scaled(i == 2, 1.5d0, c(:, :, i))
  end do
  if (any(c(:, :, 1) /= c(:, :, 2))) error stop 1
  print '(a)', 'ok'
end program
