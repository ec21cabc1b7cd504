! Checks windows that are clamped, wrapped or cut short at the edges, at sizes with and without an interior.
program window_edges
  implicit none
  call check(200, 41, 3)
  call check(131, 12, 1)
  call check(5, 300, 4)
  call check(256, 16, 0)
  print '(a)', 'ok'
contains
  subroutine check(n, m, r)
    integer, intent(in) :: n, m, r
    integer :: a(n, m), w(-r:r, -r:r), results(n, m, 4, 2), i

    a = reshape([(mod(7*i, 13) - 5, i = 1, n*m)], [n, m])
    w = reshape([(mod(5*i, 11) - 3, i = 1, size(w))], shape(w))
    results = -1
    do i = 1, 2
      call filters(i == 2, n, m, r, a, w, results(:, :, 1, i), results(:, :, 2, i), results(:, :, 3, i), results(:, :, 4, i))
    end do
    if (any(results(:, :, :, 1) /= results(:, :, :, 2))) error stop 1
  end subroutine

  subroutine filters(on, n, m, r, a, w, clamped, wrapped, cut, box)
    logical, intent(in) :: on
    integer, intent(in) :: n, m, r, a(n, m), w(-r:r, -r:r)
    integer, intent(inout), dimension(n, m) :: clamped, wrapped, cut, box
    integer :: i, j, x, y, s, low

    !$acc parallel loop collapse(2) if(on)
    do j = 1, m
      do i = 1, n
        s = 0
        do y = -r, r
          do x = -r, r
            s = s + w(x, y)*a(min(max(i + x, 1), n), max(1, min(size(a, 2), j + y)))
          end do
        end do
        clamped(i, j) = s
      end do
    end do

    !$acc parallel loop collapse(2) if(on)
    do j = 1, m
      do i = 1, n
        s = 0
        do y = max(-r, 1 - j), min(r, m - j)
          do x = -r, r
            s = s + w(x, y)*a(modulo(i + x - 1, n) + 1, j + y)
          end do
        end do
        wrapped(i, j) = s
      end do
    end do

    !$acc parallel loop collapse(2) if(on)
    do j = 1, m
      do i = 1, n
        s = 0
        low = max(1, i - r)
        do y = min(m, j + r), max(1, j - r), -1
          do x = low, min(n, i + r)
            s = s + w(x - i, y - j)*a(x, y) + x
          end do
        end do
        cut(i, j) = s + low
      end do
    end do

    !$acc parallel loop collapse(2) if(on)
    do j = 1 + r, m - r
      do i = 1 + r, n - r
        box(i, j) = sum(a(i - r:i + r, j - r:j + r))
      end do
    end do
  end subroutine
end program
