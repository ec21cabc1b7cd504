! Checks storage and types that are declared twice, and constants and subscripts that are evaluated once.
module parts
  implicit none
  real :: re, im
  common /pair/ re, im
  real(8), parameter :: tolerance = 1000*epsilon(tolerance)
  integer, parameter :: odd(3) = 2*size(odd) + [-5, -3, -1]
contains
  integer function next(calls)
    integer :: calls
    calls = calls + 1
    next = calls
  end function
end module

real function area(box)
  !$acc routine seq
  type rectangle
    sequence
    real :: sides(2)
  end type
  type(rectangle) :: box
  area = product(box%sides)
end function

program twice
  use parts
  implicit none
  type rectangle
    sequence
    real :: sides(2)
  end type
  complex :: z, seen
  common /pair/ z
  real, external :: area
  type(rectangle) :: box
  integer :: table(2, 3), row(3), calls
  real(8) :: wave

  table = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  box = rectangle([2, 4])
  calls = 0
  z = 0
  !$acc kernels
  re = area(box)
  im = -1
  seen = z
  row = table(next(calls), :)
  wave = bessel_jn(calls + 1, 1.5d0)
  !$acc end kernels
  if (seen /= (8, -1) .or. z /= seen) error stop 1
  !$acc kernels
  row = row - odd
  if (abs(wave - 0.23208767214421472d0) > tolerance) calls = 0
  !$acc end kernels
  if (calls /= 1 .or. any(row /= 0)) error stop 2
  print '(a)', 'ok'
end program
