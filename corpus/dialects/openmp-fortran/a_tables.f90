! Checks OpenMP offload in Fortran, above all where it means something else than OpenACC. Host threading stays.
module tables
  implicit none
  private
  public :: bias, weights, weighed
  real(8) :: bias = 3
  real(8), allocatable :: weights(:)
  !$omp declare target(bias, weights, weighed)
contains
  real(8) function weighed(i)
    !$omp declare target
    integer, intent(in) :: i
    weighed = bias + weights(i)
  end function
end module
