! Checks MAXLOC, MINLOC and FINDLOC on arrays that are searched in parallel: ties, masks, NaNs and no elements.
program locations
  use ieee_arithmetic
  implicit none
  integer :: a(-3:40,31), at(2,4), single(6), n, i
  real :: x(500), nan, low

  a = reshape([(mod(7*i, 101), i = 1, size(a))], shape(a))
  do n = 0, 31, 31
    !$acc kernels copyout(at)
    at(:,1) = maxloc(a(:,:n))
    at(:,2) = minloc(a(::2,:n), back=.true.)
    at(:,3) = maxloc(a(:,:n), mask=a(:,:n) < 50)
    at(:,4) = findloc(a(:,:n), 13, back=.true.)
    !$acc end kernels
    if (any(at /= reshape(merge([28, 2, 19, 30, 7, 1, 10, 30], 0, n > 0), [2, 4]))) then
      print *, at
      error stop 1
    end if
  end do

  nan = ieee_value(nan, ieee_quiet_nan)
  low = ieee_value(low, ieee_negative_inf)
  x = [(mod(i, 50), i = 1, 500)]
  x(:100) = nan
  x(91:95) = low
  !$acc kernels copyout(single)
  single(1) = maxloc(x, 1)
  single(2) = minloc(abs(x - 20), 1, back=.true.)
  single(3) = maxloc(x(:100), 1)
  single(4) = maxloc(x(:90), 1)
  single(5) = minloc(x, 1, mask=x > 100)
  single(6) = findloc(x, -1.0, 1)
  !$acc end kernels
  if (any(single /= [149, 470, 91, 1, 0, 0])) error stop 2
  print *, 'ok'
end program
