! Checks sweeps along the stride-1 dimension, whose lines are staged: both ways, in place, strided, and on few lanes.
program staged_lines
  implicit none
  integer, parameter :: most = 131, m = 109, levels = 77
  real(8), dimension(:,:,:), allocatable :: off, right, ratio, x, want
  integer, allocatable :: whole(:,:), expected(:,:)
  integer :: lengths(5) = [0, 1, 33, 64, most], n, i, j, pass

  do pass = 1, size(lengths)
    n = lengths(pass)
    off = reshape([(mod(7*i, 5) - 2, i = 1, n*m*levels)], [n, m, levels])
    right = reshape([(mod(3*i, 11), i = 1, n*m*levels)], [n, m, levels])
    ratio = off
    x = -right
    want = x
    if (n > 0) call solve(n, off, right, ratio, want, .false.)
    if (n > 0) call solve(n, off, right, ratio, x, .true.)
    if (any(abs(x - want) > 1d-12)) error stop 1

    whole = reshape([(mod(5*i, 13), i = 1, 2*n*m*levels)], [2*n, m*levels])
    expected = whole
    call smooth(whole(2*n:1:-2,:))
    do j = 1, m*levels
      if (mod(j, 3) == 0) cycle
      do i = 2*n - 2, 6, -2
        expected(i,j) = mod(expected(i+2,j) + expected(i,j) + 3*expected(i-4,j), 101)
      end do
    end do
    if (any(whole /= expected)) error stop 2
  end do
  print *, 'ok'

contains

  subroutine solve(n, off, right, ratio, x, on_device)
    integer :: n, i, j, k
    real(8), dimension(n,m,levels) :: off, right, ratio, x
    real(8) :: pivot
    logical :: on_device
    !$acc parallel loop collapse(2) private(pivot) if(on_device)
    do k = 1, levels
      do j = 1, m
        ratio(1,j,k) = off(1,j,k) / 8
        x(1,j,k) = right(1,j,k) / 8
        do i = 2, n
          pivot = 8 - off(i,j,k) * ratio(i-1,j,k)
          ratio(i,j,k) = off(i,j,k) / pivot
          x(i,j,k) = (right(i,j,k) - off(i,j,k) * x(i-1,j,k)) / pivot
        end do
        do i = n - 1, 1, -1
          x(i,j,k) = x(i,j,k) - ratio(i,j,k) * x(i+1,j,k)
        end do
      end do
    end do
  end subroutine

  subroutine smooth(a)
    integer :: a(:,:), i, j
    !$acc parallel loop
    do j = 1, size(a, 2)
      if (mod(j, 3) == 0) cycle
      do i = 2, size(a, 1) - 2
        a(i,j) = mod(a(i-1,j) + a(i,j) + 3*a(i+2,j), 101)
      end do
    end do
  end subroutine
end program
