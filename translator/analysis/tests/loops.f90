module columns
  implicit none
  real :: saved
contains
  subroutine fill(m, x, value)
    !$acc routine seq
    integer, intent(in) :: m
    real, intent(out) :: x(m)
    real, intent(in) :: value
    integer :: k
    do k = 1, m
      x(k) = value
    end do
  end subroutine

  subroutine shift(x)
    !$acc routine seq
    real :: x(0:)
    x(0) = x(1)
  end subroutine

  subroutine arguments(n, m, a)
    integer, intent(in) :: n, m
    real :: a(m, n), w(m)
    integer :: j
    !$acc kernels
    do j = 1, n                        ! => proved
      call fill(m, a(1, j), 1.0*j)
    end do
    do j = 1, n - 1                    ! => doubts a
      call fill(2*m, a(1, j), 1.0*j)
    end do
    do j = 1, n                        ! => proved
      call shift(a(:, j))
    end do
    do j = 1, n - 1                    ! => carries a
      call shift(a(1, j:))
    end do
    do j = 1, n                        ! => proved private(w)
      call fill(m, w, 1.0*j)
      a(:, j) = w
    end do
    !$acc end kernels
  end subroutine

  subroutine temporaries(n, m, a, kept)
    integer, intent(in) :: n, m
    real :: a(n, m), kept(m), c(m), d(m), t, h
    integer :: i, k
    !$acc kernels
    do i = 1, n                        ! => proved private(c,k)
      c(1) = a(i, 1)
      do k = 2, m                      ! => carries c
        c(k) = a(i, k) / c(k-1)
      end do
      do k = m, 1, -1                  ! => proved
        a(i, k) = c(k)
      end do
    end do
    do i = 1, n                        ! => carries d
      do k = 2, m
        d(k) = a(i, k) / d(k-1) + d(m)
      end do
    end do
    do i = 1, n                        ! => carries kept
      kept(1) = a(i, 1)
      a(i, 2) = kept(1)
    end do
    do i = 1, n                        ! => proved private(k,saved) first(saved) last(saved)
      do k = 1, m                      ! => proved private(saved) last(saved)
        saved = a(i, k)
        a(i, k) = saved**2
      end do
    end do
    do 30 i = 1, n                     ! => proved private(h)
      if (a(i, 1) < 0) go to 30
      h = a(i, 1)
20    h = h / 2
      if (h > 1) go to 20
      a(i, 1) = h
30  continue
    do 50 i = 1, n                     ! => carries t
      if (a(i, 1) < 0) go to 40
      t = a(i, 1)
40    a(i, 1) = t
50  continue
    !$acc end kernels
  end subroutine

  subroutine names(n, p, q, r, last)
    integer :: n, last, i
    real, pointer :: p(:), q(:)
    real :: r(n), e(100), f(100)
    equivalence (e(2), f(1))
    !$acc kernels
    do i = 1, n                        ! => proved unless(p,q) last(i)
      p(i) = q(i) + r(i)
    end do
    do i = 1, 99                       ! => doubts e
      e(i) = f(i)
    end do
    associate (next => r(2:n))
      do i = 1, n - 1                  ! => carries r
        next(i) = r(i)
      end do
    end associate
    !$acc end kernels
    !$acc kernels
    do i = 1, n                        ! => proved last(i)
      r(i) = 0
    end do
    !$acc end kernels
    last = i
  end subroutine

  subroutine clauses(n, m, a, total, bins)
    integer :: n, m, i, j
    real :: a(n, m), total, row, bins(4), next
    !$acc parallel loop reduction(+:total)
    do j = 1, m                        ! => asserted private(i,next,row) sum(total)
      row = 0
      !$acc loop reduction(+:row)
      do i = 1, n                      ! => asserted private(next) sum(total) sum(row)
        row = row + a(i, j)
        next = total + a(i, j)
        total = next
      end do
      a(1, j) = row
    end do
    !$acc parallel loop
    do j = 1, m                        ! => asserted private(i) sum(bins)
      !$acc loop reduction(+:bins)
      do i = 1, n                      ! => asserted sum(bins)
        bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + a(i, j)
      end do
    end do
  end subroutine
end module

subroutine mirrored(n, a)
  integer :: n, i
  real :: a(0:n), t
  !$acc kernels
  do i = 1, n/2                        ! => proved private(t)
    t = a(i)
    a(i) = a(n + 1 - i)
    a(n + 1 - i) = t
  end do
  do i = 0, n/2                        ! => proved
    a(i) = i
    a(n - i) = -i
  end do
  do i = 1, n/2                        ! => carries a
    a(i) = a(i - 1)
  end do
  !$acc end kernels
end subroutine

subroutine packing(n, m, a, buffer)
  integer :: n, m, i, j, next
  real :: a(n, m), buffer(n*m)
  next = 0
  !$acc kernels
  do j = 1, m                          ! => proved private(i,next)
    do i = 1, n                        ! => proved private(next)
      next = next + 1
      buffer(next) = a(i, j)
    end do
  end do
  !$acc end kernels
end subroutine
