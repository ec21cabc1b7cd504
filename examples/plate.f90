! Heat spreads from the hot edge of a plate.
module heat
  implicit none
  integer, parameter :: dp = kind(1.0d0)
contains
  subroutine smooth(old, next, n, m, change)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: old(0:n+1, 0:m+1)
    real(dp), intent(inout) :: next(0:n+1, 0:m+1)
    real(dp), intent(out) :: change
    integer :: i, j

    change = 0
    !$acc parallel loop collapse(2) present(old, next) reduction(max:change)
    do j = 1, m
      do i = 1, n
        ! five-point average
        next(i,j) = 0.25d0 * (old(i-1,j) + old(i+1,j) + old(i,j-1) + old(i,j+1))
        change = max(change, abs(next(i,j) - old(i,j)))
      end do
    end do
  end subroutine smooth
end module heat

program plate
  use heat
  implicit none
  integer, parameter :: n = 96, m = 64
  real(dp) :: a(0:n+1, 0:m+1), b(0:n+1, 0:m+1), change
  real :: start, finish
  integer :: sweep

  a = 0
  a(:, 0) = 100
  b = a
  call cpu_time(start)
  !$acc data copy(a) copyin(b)
  do sweep = 1, 50
    call smooth(a, b, n, m, change)
    call smooth(b, a, n, m, change)
  end do
  !$acc end data
  call cpu_time(finish)

  print '(a, es20.12)', 'last change     ', change
  print '(a, es20.12)', 'mean temperature', sum(a) / size(a)
  print '(a, f20.3)', 'seconds         ', finish - start
end program plate
