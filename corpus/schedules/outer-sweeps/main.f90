! Checks sequential loops around parallel nests: those that can move inside them, and those that must not.
program outer_sweeps
  implicit none
  integer, parameter :: n = 75, m = 70, levels = 19
  integer :: a(n,m,levels), b(n,m,levels), want_a(n,m,levels), want_b(n,m,levels), top, i, j, k, pass

  do top = 0, levels, levels
    do pass = 1, 7
      a = reshape([(mod(7*i, 11), i = 1, size(a))], shape(a))
      b = reshape([(mod(5*i, 13), i = 1, size(b))], shape(b))
      want_a = a
      want_b = b
      select case (pass)
      case (1)
        call two_nests(a, b, top, k)
        if (k /= max(2, top + 1)) error stop 10
        do k = 2, top
          want_a(:,:,k) = mod(want_a(:,:,k) + k*want_a(:,:,k-1), 101)
          want_b(:,:,k) = mod(want_b(:,:,k-1) + want_a(:,:,k) - want_a(:,:,k-1), 103)
        end do
      case (2)
        call product(a(:,:,1), b(:,:,1), b(:,:,2), top)
        want_a(:,:,1) = want_a(:,:,1) + 2*matmul(b(:,:top,1), b(:top,:,2))
      case (3)
        call slanted(a, top)
        do k = 2, top
          want_a(2:,:,k) = want_a(2:,:,k) + want_a(:n-1,:,k-1)
        end do
      case (4)
        call crossed(a, b, top)
        do k = 2, top
          want_a(:m,:,k) = mod(want_b(:m,:,k-1) + 1, 17)
          want_b(:m,:,k) = transpose(want_a(:m,:,k)) + k
        end do
      case (5)
        call carried_scalar(a, top)
        do k = 1, top
          want_a(:,:,k) = want_a(:,:,k) + k*(k + 1)/2
        end do
      case (6)
        call corner_first(a, top)
        do k = 2, top
          want_a(:,:,k) = mod(want_a(:,:,k) + want_a(1,1,k-1), 23)
        end do
      case (7)
        call swapped_indices(a, b, top)
        do k = 2, top
          want_a(:m,:,k) = mod(want_a(:m,:,k-1) + 3, 17)
          want_b(:m,:,k) = want_a(:m,:,k) + spread([(j, j = 1, m)], 1, m)
        end do
      end select
      if (any(a /= want_a) .or. any(b /= want_b)) then
        print *, 'wrong in pass', pass
        error stop 1
      end if
    end do
  end do
  print *, 'ok'

contains

  subroutine two_nests(a, b, top, k)
    integer :: a(n,m,levels), b(n,m,levels), top, k, factor
    !$acc kernels
    do k = 2, top
      factor = k
      a(:,:,k) = mod(a(:,:,k) + factor*a(:,:,k-1), 101)
      b(:,:,k) = mod(b(:,:,k-1) + a(:,:,k) - a(:,:,k-1), 103)
    end do
    !$acc end kernels
  end subroutine

  subroutine product(c, a, b, top)
    integer :: c(n,m), a(n,m), b(n,m), top, i, j, k, factor
    !$acc kernels
    do k = 1, top
      do j = 1, m
        factor = 2*b(k,j)
        do i = 1, n
          c(i,j) = c(i,j) + factor*a(i,k)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine slanted(a, top)
    integer :: a(n,m,levels), top, k
    !$acc kernels
    do k = 2, top
      a(2:,:,k) = a(2:,:,k) + a(:n-1,:,k-1)
    end do
    !$acc end kernels
  end subroutine

  subroutine crossed(a, b, top)
    integer :: a(n,m,levels), b(n,m,levels), top, i, j, k
    !$acc kernels
    do k = 2, top
      do j = 1, m
        do i = 1, m
          a(i,j,k) = mod(b(i,j,k-1) + 1, 17)
        end do
      end do
      do i = 1, m
        do j = 1, m
          b(i,j,k) = a(j,i,k) + k
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine carried_scalar(a, top)
    integer :: a(n,m,levels), top, k, total
    total = 0
    !$acc kernels
    do k = 1, top
      total = total + k
      a(:,:,k) = a(:,:,k) + total
    end do
    !$acc end kernels
  end subroutine

  subroutine corner_first(a, top)
    integer :: a(n,m,levels), top, k, corner
    !$acc kernels
    do k = 2, top
      corner = a(1,1,k-1)
      a(:,:,k) = mod(a(:,:,k) + corner, 23)
    end do
    !$acc end kernels
  end subroutine

  subroutine swapped_indices(a, b, top)
    integer :: a(n,m,levels), b(n,m,levels), top, i, j, k
    !$acc kernels
    do k = 2, top
      do j = 1, m
        do i = 1, m
          a(i,j,k) = mod(a(i,j,k-1) + 3, 17)
        end do
      end do
      do i = 1, m
        do j = 1, m
          b(j,i,k) = a(j,i,k) + i
        end do
      end do
    end do
    !$acc end kernels
  end subroutine
end program
