! Checks glue among awkward names, absent arguments, shared lines, conditionals and an include with a construct.
#define TWICE(x) (2 * (x))
#define block 256
module a_module_whose_name_is_just_about_as_long_as_fortran_lets_it_be
  implicit none
contains
  subroutine a_procedure_whose_name_is_just_about_as_long_as_it_may_ever_be(lbound, int, extra)
    real(8), allocatable :: lbound(:)
    integer :: int
    real(8), allocatable, optional :: extra(:)
    integer :: i, c_long
    logical :: merge
    merge = .true.
    c_long = 1
    !$acc parallel loop async(int) vector_length(32 * c_long)
    do i = -2, 2
      if (merge) lbound(i) = i * int
      if (present(extra)) lbound(i) = lbound(i) + extra(i + 10)
    end do
    !$acc wait(int)
  end subroutine
end module

program names
  use a_module_whose_name_is_just_about_as_long_as_fortran_lets_it_be, fill => &
    a_procedure_whose_name_is_just_about_as_long_as_it_may_ever_be
  real(8), allocatable :: a(:), b(:)
  dimension k(4)
  allocate (a(-2:2), b(8:12))
  b = 100
  call fill(a, 3)
  if (any(a /= [-6, -3, 0, 3, 6])) stop 1
  call fill(a, 1, b)
  if (any(a /= [98, 99, 100, 101, 102])) stop 2

#ifdef _OPENACC
  !$acc parallel loop
#else
  !$omp parallel do
#endif
  do i = 1, 4
#ifdef NEVER
    k(i) = -1
#else
#define LATER 7
    k(i) = TWICE(i)
#endif
  end do; k(1) = k(1) + LATER ! shares its line with the region
  if (any(k /= [9, 4, 6, 8]) .or. LATER /= 7) stop 3

  ! Only regions name the implicitly typed `carry`.
  !$acc kernels
  carry = k(2)
  !$acc end kernels
  !$acc kernels
  k(3) = int(carry) + 1
  !$acc end kernels
  if (k(3) /= 5) stop 4

#define k not_in_the_included_file
  include 'double.inc'
#undef k
  if (any(k /= [18, 8, 10, 16])) stop 5
  print '(a)', 'ok'
end program
