! Checks array assignment, WHERE, FORALL, DO CONCURRENT and the array intrinsics by running each region on both sides.
module steps
  implicit none
  integer, parameter :: n = 13, m = 7
  type pair
    integer :: left, right(2)
  end type
contains
  subroutine overlaps(a, v, on_device)
    integer, intent(inout), target :: a(0:, :), v(:)
    logical, intent(in) :: on_device
    integer, pointer :: shifted(:)
    integer :: order(n), i
    type(pair) :: pairs(n)
    order = [(modulo(5*i, n) + 1, i = 1, n)]
    shifted => v(2:)
    !$acc kernels copy(a, v) copyin(order) create(pairs) if(on_device)
    a(1:, :) = a(:n - 2, :) + a(1:, m:1:-1)
    a(0, :) = a(n - 1, :) - a(0, 1)
    a(:, 2) = a(:, 1) + sum(a, dim=2)
    v(order) = v + a(order - 1, 3)
    v(1:n:2) = v(n:1:-2)*2
    v(3:2) = 99
    shifted = v(:n - 1)
    v(:modulo(v(1), 5) + 2) = -v(4)
    pairs%left = v
    pairs(:)%right(2) = pairs(n:1:-1)%left
    v = modulo(pairs%right(2) - cshift(v, 3) + eoshift(v, -2, 7), 1000)
    a(1:m, :) = transpose(a(1:m, :))
    a = modulo(cshift(a, v(:m), 1) + spread(v, 2, m) + reshape(a, [n, m], order=[2, 1]), 1000)
    !$acc end kernels
  end subroutine

  subroutine masks(a, v, on_device)
    integer, intent(inout) :: a(n, m), v(n)
    logical, intent(in) :: on_device
    integer :: i, j, t
    !$acc kernels copy(a, v) if(on_device)
    where (v /= 0) v = 5000/v
    where (a > 500)
      a = a - 400
      where (mod(a, 2) == 0) a = a/2
    elsewhere (a > 100)
      a = -a
    elsewhere
      a = 1
    end where
    where (v > v(n:1:-1))
      v = v - maxval(v)
    elsewhere
      v = v + sum(v)
    end where
    forall (i = 1:n, j = 1:m, i /= j) a(i, j) = a(i, j) + i*j
    forall (i = 1:m, j = 1:m) a(i, j) = a(j, i)
    forall (i = 2:n, v(i) > v(i - 1))
      v(i) = v(i - 1) + 1
      a(i, :) = a(i - 1, :) + v(i - 1)
    end forall
    forall (j = 1:m) a(j:n, j) = a(j:n, j) + j
    do concurrent (j = 1:m:2, i = n:1:-1, a(i, j) /= 1)
      t = a(i, j) - v(i)
      a(i, j) = modulo(t*3, 997)
    end do
    !$acc end kernels
  end subroutine

  subroutine reductions(a, v, r)
    !$acc routine seq
    integer, intent(in) :: a(-1:, :), v(:)
    integer, intent(out) :: r(:)
    integer :: k
    r = 0
    r(1:16) = [sum(a), sum(v, v > 9), product(v(:2)), maxval(a), minval(v, mask=v > 3), maxval(v(2:1)), iany(v), &
               iall(v(:2)), iparity(a), count(a > 300), dot_product(v, a(:, 2)), nint(norm2(real(v, 8))), &
               merge(1, 0, any(a == 7)), merge(1, 0, all(v > -9000)), merge(1, 0, parity(v > 0)), size(pack(v, v > 50))]
    r(17:28) = [maxloc(a), minloc(a, a > 20), maxloc(v, 1), minloc(v/99, 1, back=.true.), findloc(a, a(2, 3)), &
                maxloc(v, v > huge(0) - 1), findloc(v, -12345, 1), shape(a)]
    r(29:35) = [lbound(a), ubound(a), lbound(a(2:, :), 1), ubound(a(2:, :), 1), size(a, modulo(v(1), 2) + 1)]
    r(36:42) = matmul(v, a) + maxloc(a, dim=1) + count(a > 99, 1) + minval(a, 1, a > 5)
    r(43:55) = matmul(mod(a, 9), sum(matmul(transpose(mod(a, 5)), mod(a, 3)), 2))
    r(56) = sum(pack(a, a > 100)) + sum([(v(k), k, k = 1, size(v), 2)]*[(k, k = 1, size(v) + 1)])
  end subroutine
end module

program array_syntax
  use steps
  implicit none
  integer :: a(n, m, 2), v(n, 2), r(56, 2), i, side
  do side = 1, 2
    a(:, :, side) = reshape([(modulo(i*i, 211), i = 1, n*m)], [n, m])
    v(:, side) = [(i*i - 30, i = 1, n)]
    call overlaps(a(:, :, side), v(:, side), side == 2)
  end do
  if (any(a(:, :, 1) /= a(:, :, 2)) .or. any(v(:, 1) /= v(:, 2))) error stop 1
  do side = 1, 2
    call masks(a(:, :, side), v(:, side), side == 2)
  end do
  if (any(a(:, :, 1) /= a(:, :, 2)) .or. any(v(:, 1) /= v(:, 2))) error stop 2
  call reductions(a(:, :, 1), v(:, 1), r(:, 1))
  !$acc serial copyin(a, v) copy(r)
  call reductions(a(:, :, 2), v(:, 2), r(:, 2))
  !$acc end serial
  i = findloc(r(:, 1) == r(:, 2), .false., 1)
  if (i > 0) print *, 'result', i, 'is', r(i, 2), 'and not', r(i, 1)
  if (i > 0) error stop 3
  print '(a)', 'ok'
end program
