! Checks gang, worker and vector routines with reshaped arguments, early returns, local arrays and module data.
module columns
  implicit none
  integer :: offset = 7
  !$acc declare copyin(offset)
contains
  integer function reversed_sum(n, x) result(total)
    !$acc routine vector
    integer, intent(in) :: n
    integer, intent(inout) :: x(0:n-1)
    integer :: copy(n), i
    total = -1
    if (x(0) < 0) return
    !$acc loop vector
    do i = 1, n
      copy(i) = x(n - i)
    end do
    total = offset
    !$acc loop vector reduction(+:total)
    do i = 1, n
      x(i - 1) = copy(i)
      total = total + i * copy(i)
    end do
  end function
  subroutine all_columns(x, sums)
    !$acc routine gang
    integer, intent(inout) :: x(:,-2:)
    integer, intent(out) :: sums(-2:*)
    integer :: j
    !$acc loop gang
    do j = -2, ubound(x, 2)
      sums(j) = 2 * reversed_sum(size(x, 1), x(:,j))
    end do
  end subroutine
end module
program driver
  use columns
  implicit none
  integer, parameter :: n = 333, m = 41
  integer :: x(n,m), before(n,m), sums(m), again(m), i, j
  x = reshape([(mod(i*i, 17), i = 1, n*m)], shape(x))
  x(1,5) = -4
  before = x
  !$acc parallel copy(x) copyout(sums)
  call all_columns(x, sums)
  !$acc end parallel
  !$acc parallel loop gang copy(x) copyout(again)
  do j = 1, m
    again(j) = reversed_sum(n, x(1,j))
  end do
  if (any(x /= before)) error stop 1
  do j = 1, m
    if (sums(j) /= 2 * merge(-1, 7 + sum([(i * x(n + 1 - i,j), i = 1, n)]), j == 5)) error stop 2
    if (again(j) /= merge(-1, 7 + sum([(i * x(i,j), i = 1, n)]), j == 5)) error stop 3
  end do
  print '(a)', 'ok'
end program
