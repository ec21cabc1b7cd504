! Checks histograms over pairs of points, into an array with lower bounds and into a strided section.
program pair_distances
  implicit none
  integer, parameter :: n = 301
  integer :: x(n), counts(-2:6, 2), expected(-2:6, 2), sides(12), i, j
  real(8) :: total
  x = [(mod(37*i, 90), i = 1, n)]
  counts = 1
  expected = 1
  sides = 0
  total = 0.5d0
  !$acc data copy(sides)
  call pairs(counts, sides(2:12:5), total)
  !$acc end data
  do i = 1, n
    do j = 1, i - 1
      associate (bin => expected(abs(x(i) - x(j))/10 - 2, mod(j, 2) + 1))
        bin = bin + 1
      end associate
    end do
  end do
  if (any(counts /= expected)) error stop 1
  if (any(sides /= [0, 100, 0, 0, 0, 0, 101, 0, 0, 0, 0, 100])) error stop 2
  if (total /= 0.5d0 + n*(n - 1)/2) error stop 3
  print '(a)', 'ok'
contains
  subroutine pairs(h, thirds, weight)
    integer :: h(-2:6, 2), thirds(:), bin
    real(8) :: weight
    !$acc parallel loop copy(h, weight) present(thirds)
    do i = 1, n
      !$acc atomic
      thirds(mod(i, 3) + 1) = thirds(mod(i, 3) + 1) + 1
      !$acc loop
      do j = 1, i - 1
        bin = abs(x(i) - x(j))/10 - 2
        !$acc atomic
        h(bin, mod(j, 2) + 1) = h(bin, mod(j, 2) + 1) + 1
        !$acc atomic
        weight = 1 + weight
      end do
    end do
  end subroutine
end program
