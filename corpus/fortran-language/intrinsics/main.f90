! Checks the numeric, bit and complex intrinsics and the ranking of operators against the host's results.
module probes
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_is_finite
  implicit none
  integer, parameter :: dp = selected_real_kind(15, 300), wide = selected_int_kind(12)
  real(dp), parameter :: pi = 4*atan(1.0_dp), third = 1/3.0, big = 2.0_dp**40
  integer, parameter :: primes(0:*) = [2, 3, 5, 7], total = sum(primes), bits = ishft(1, 5) + nint(2.5)
  complex(dp), parameter :: unit = (0, 1), turn = exp(2*pi*unit/8)
  real(dp), parameter :: tail = erfc(1.5_dp)
contains
  subroutine whole_numbers(i, r)
    !$acc routine seq
    integer, intent(in) :: i
    integer(wide), intent(out) :: r(:)
    integer(int8) :: b
    integer(int16) :: h
    integer :: s, m
    real :: x
    b = int(i, int8); h = int(97*i, int16); s = modulo(i, 33); x = 0.75*i
    m = i
    call mvbits(37*i, 2, 5, m, 9)
    r = [integer(wide) :: ishft(i, s), ishft(i, -s), ishft(b, -2), ishftc(i, s - 16), ishftc(h, -3, 7), shifta(i, s), &
         shiftl(h, 3), shiftr(b, 1), dshiftl(i, -i, s), dshiftr(i, 5, s), ibset(b, 7), ibclr(i, 31), ibits(i, 3, 9), &
         merge(1, 0, btest(h, 15)), iand(i, int(z'F0F0')), ior(b, 3_int8), ieor(i, -1), not(h), popcnt(h), poppar(i), &
         leadz(b), trailz(i), maskl(s), maskr(s, int64), merge_bits(i, 99, 15), merge(1, 0, bge(i, 7)), m, &
         abs(b), sign(i, -i), dim(i, 3), mod(h, 7_int16), modulo(-i, 5), max(i, 2, -i), min(b, 0_int8), &
         int(x), nint(x), floor(x), ceiling(x), nint(1d10*i, int64), exponent(x), transfer(x, i), &
         2**3**2, -2**2, 7 - i - 2, 100/7/2*i, (-1)**i, 2**(-abs(i)), i*big, primes(modulo(i, 4)), total, bits, &
         huge(h), digits(x), kind(pi), bit_size(b), precision(pi), range(i), storage_size(unit), &
         merge(1, 0, i > 0 .eqv. .not. i < 3 .and. i /= 9 .or. i == -4), merge(1, 0, 1.eq.i .neqv. 2.gt.i)]
  end subroutine

  subroutine real_numbers(i, r)
    !$acc routine seq
    integer, intent(in) :: i
    real(dp), intent(out) :: r(:)
    real(real64) :: x
    complex(dp) :: z, w
    complex :: c
    x = i/16.0_dp + 0.03125_dp
    z = cmplx(x, 1 - x/3, dp)
    c = z
    w = z
    w%im = 2*w%re
    r = [real(dp) :: pi, third, 0.1, 1.d-3, 1._dp/3, .5e1, sqrt(abs(x)), exp(x), log(x*x), log10(x*x), sin(x), cos(x), &
         tan(x), asin(x/5), acos(x/5), atan(x), atan2(x, -2d0), sinh(x), cosh(x), tanh(x), asinh(x), erf(x), &
         erfc_scaled(8*abs(x)), gamma(x), log_gamma(abs(x)), hypot(x, 2d0), bessel_j0(x), dsign(2d0, x), dim(x, 1d0), &
         mod(x, 0.7d0), modulo(x, -0.7d0), aint(x), anint(x), fraction(x), scale(x, 3), spacing(x)/epsilon(x), &
         rrspacing(x), (nearest(x, -1d0) - x)/epsilon(x), set_exponent(x, 2), dmax1(x, 0d0), amin0(i, 3), &
         dprod(real(x), 3.1), float(i)/3, x**3, x**(-2), abs(x)**1.5, -x**2, 2**x, tiny(x)*1d308, huge(1.0), &
         merge(1, 0, ieee_is_nan(x) .or. .not. ieee_is_finite(x)), abs(z), aimag(conjg(z)*unit), real(c), w%im, &
         parts(sqrt(z)), parts(exp(z)), parts(log(z)), parts(sin(z)), parts(cos(z)), parts(tanh(z)), parts(z**2), &
         parts(z**w), parts(1/z), parts(z*x - i), parts(dcmplx(i)), merge(1, 0, z == w), parts(turn), tail + x**2.0]
  end subroutine

  pure function parts(z)
    complex(dp), intent(in) :: z
    real(dp) :: parts(2)
    parts = [real(z), aimag(z)]
  end function
end module

program intrinsics
  use probes
  implicit none
  integer, parameter :: n = 40
  integer(wide) :: whole(60, -n:n), want_whole(60)
  real(dp) :: reals(81, -n:n), want_reals(81)
  integer :: i, k
  !$acc parallel loop copyout(whole, reals)
  do i = -n, n
    call whole_numbers(i, whole(:, i))
    call real_numbers(i, reals(:, i))
  end do
  do i = -n, n
    call whole_numbers(i, want_whole)
    call real_numbers(i, want_reals)
    k = findloc(whole(:, i) == want_whole, .false., 1)
    if (k > 0) print *, 'integer', k, 'of', i, 'is', whole(k, i), 'and not', want_whole(k)
    if (k > 0) error stop 1
    k = findloc(abs(reals(:, i) - want_reals) <= 1d-13*max(1d0, abs(want_reals)), .false., 1)
    if (k > 0) print *, 'real', k, 'of', i, 'is', reals(k, i), 'and not', want_reals(k)
    if (k > 0) error stop 2
  end do
  print '(a)', 'ok'
end program
