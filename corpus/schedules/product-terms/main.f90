! Checks tiled products whose factors are terms, not plain elements, and points with two such loops.
! All values are small whole numbers, so the host's results must be met exactly.
program product_terms
  implicit none
  integer, parameter :: n = 371, steps = 70
  real(8) :: a(n, n), b(n, n), mean(n), c(n, n, 0:1)
  integer :: i, on, form

  a = reshape([(mod(i, 7) - 3, i = 1, n*n)], [n, n])
  b = reshape([(mod(i, 11) - 5, i = 1, n*n)], [n, n])
  mean = [(mod(i, 5) - 2, i = 1, n)]
  do form = 1, 4
    c = 1
    do on = 0, 1
      if (form == 1) call covariance(c(:, :, on), on == 1)
      if (form == 2) call symmetric(c(:, :, on), on == 1)
      if (form == 3) call rank_two(c(:, :, on), on == 1)
      if (form == 4) call cosines(c(:, :, on), on == 1)
    end do
    if (any(c(:, :, 0) /= c(:, :, 1))) error stop form
  end do
  print '(a)', 'ok'

contains

  subroutine covariance(c, on)
    real(8), intent(inout) :: c(n, n)
    logical, intent(in) :: on
    integer :: i, j
    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        c(i, j) = sum((a(:steps, i) - mean(i))*(a(:steps, j) - mean(j)))
      end do
    end do
  end subroutine

  subroutine symmetric(c, on)
    real(8), intent(inout) :: c(n, n)
    logical, intent(in) :: on
    integer :: i, j, k
    !$acc parallel loop collapse(2) if(on)
    do j = 1, n
      do i = 1, n
        do k = 1, steps
          if (k <= i) then
            c(i, j) = c(i, j) + 2*a(i, k)*b(k, j)
          else
            c(i, j) = c(i, j) + 2*a(k, i)*b(k, j)
          end if
        end do
      end do
    end do
  end subroutine

  subroutine rank_two(c, on)
    real(8), intent(inout) :: c(n, n)
    logical, intent(in) :: on
    integer :: i, j, k
    !$acc parallel loop if(on)
    do j = 1, n
      !$acc loop
      do i = j, n
        do k = 1, steps
          c(i, j) = c(i, j) - a(i, k)*b(j, k)
        end do
        do k = 1, steps
          c(i, j) = c(i, j) - b(i, k)*a(j, k)
        end do
      end do
    end do
  end subroutine

  subroutine cosines(c, on)
    real(8), intent(inout) :: c(n, n)
    logical, intent(in) :: on
    real(8) :: x, y, both, left, right
    integer :: i, j, k
    !$acc parallel loop collapse(2) private(x, y, both, left, right) if(on)
    do j = 1, n
      do i = 1, n
        both = 0; left = 0; right = 0
        do k = 1, steps
          x = a(k, i) - mean(k)
          y = b(k, j)
          both = both + x*y
          left = left + x*x
          right = right + y*y
        end do
        c(i, j) = both*both - left*right
      end do
    end do
  end subroutine
end program
