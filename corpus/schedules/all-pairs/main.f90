! Checks sums over all pairs that are written with short vectors, and a search whose inner loop is short or long.
program all_pairs
  implicit none
  integer, parameter :: n = 333
  real(8) :: x(12, n), force(3, n, 2)
  integer :: nearest(n, 2, 2), i

  x = reshape([(mod(7*i, 31) - 15, i = 1, size(x))], shape(x))
  do i = 1, 2
    call forces(i == 2, force(:, :, i))
    call search(i == 2, 3, nearest(:, 1, i))
    call search(i == 2, 12, nearest(:, 2, i))
  end do
  if (any(force(:, :, 1) /= force(:, :, 2)) .or. any(nearest(:, :, 1) /= nearest(:, :, 2))) error stop 1
  print '(a)', 'ok'
contains
  subroutine forces(on, total)
    logical, intent(in) :: on
    real(8), intent(out) :: total(3, n)
    real(8) :: apart(3), pull(3)
    integer :: i, j

    !$acc parallel loop private(apart, pull) if(on)
    do i = 1, n
      pull = 0
      do j = 1, n
        apart = x(1:3, j) - x(1:3, i)
        pull = pull + apart*sum(apart*apart)*x(4, j)
      end do
      total(:, i) = pull
    end do
  end subroutine

  subroutine search(on, dimensions, found)
    logical, intent(in) :: on
    integer, intent(in) :: dimensions
    integer, intent(out) :: found(n)
    real(8) :: least, distance
    integer :: i, centre, d

    !$acc parallel loop if(on)
    do i = 1, n
      least = huge(least)
      do centre = 1, 7
        distance = 0
        do d = 1, dimensions
          distance = distance + (x(d, i) - x(d, 5*centre))**2
        end do
        if (distance < least) then
          least = distance
          found(i) = centre
        end if
      end do
    end do
  end subroutine
end program
