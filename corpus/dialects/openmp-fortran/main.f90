program offload
  use tables
  implicit none
  integer, parameter :: n = 300, m = 7
  real(8) :: a(n,m), b(n,m), rows(m), top, factor, total, row
  integer :: i, j, counts(4), steps
  integer, target :: pointed_at
  logical :: on_host
  logical, external :: omp_is_initial_device

  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  !$omp end target
  if (on_host) error stop 10

  !$omp parallel do private(i) lastprivate(j) schedule(dynamic)
  do j = 1, m
    do i = 1, n
      b(i,j) = i + 1000*j
    end do
  end do
  !$omp end parallel do

  ! A scalar is firstprivate, even where it is mapped.
  factor = 1
  top = 0
  !$omp target data map(to: b(1:n,1:m), factor) map(alloc: a)
  factor = 2
  !$omp target teams distribute parallel do simd collapse(2) &
  !$omp& num_teams(4) thread_limit(64) nowait depend(out: a)
  do j = 1, m
    do i = 1, n
      a(i,j) = factor*b(i,j)
    end do
  end do
  !$omp end target teams distribute parallel do simd
  !$omp taskwait
  !$omp target teams loop collapse(2) reduction(max:top)
  do j = 1, m
    do i = 1, n
      top = max(top, a(i,j))
    end do
  end do
  !$omp target update from(a) to(rows)
  if (top /= 2*(n + 1000*m) .or. any(a /= 2*b)) error stop 1

  ! Only `always` moves data that is present.
  b = 5
  !$omp target teams distribute parallel do map(always, to: b) map(always from: a)
  do j = 1, m
    a(:,j) = b(:,j) + j
  end do
  if (a(n,m) /= 5 + m) error stop 2
  !$omp end target data

  total = 0
  !$omp target map(tofrom: total) map(from: rows)
  !$omp teams reduction(+:total)
  !$omp distribute private(row)
  do j = 1, m
    row = 0
    !$omp parallel do reduction(+:row)
    do i = 1, n
      row = row + a(i,j)
    end do
    !$omp end parallel do
    rows(j) = row
    total = total + row
  end do
  !$omp end teams
  !$omp end target
  if (rows(2) /= 7*n .or. total /= sum(a)) error stop 3

  ! With no teams, the statements run once and in order.
  steps = 0
  pointed_at = 0
  !$omp target defaultmap(tofrom: scalar)
  steps = steps + 1
  !$omp simd
  do i = 1, n - 1
    a(i,1) = a(i+1,1) + i
  end do
  !$omp end target
  !$omp target
  pointed_at = 8
  !$omp end target
  if (steps /= 1 .or. pointed_at /= 8 .or. a(n-1,1) /= 5 + n) error stop 4

  ! `delete` drops every reference to its own data, and `from` only one.
  counts = 0
  rows = 1
  !$omp target enter data map(to: counts, rows)
  !$omp target enter data map(to: counts, rows)
  !$omp target parallel do if(parallel: n < 0)
  do i = 1, n
    !$omp atomic update
    counts(1 + mod(i, 4)) = counts(1 + mod(i, 4)) + 1
  end do
  !$omp target exit data map(from: counts) map(delete: rows)
  counts = -1
  rows = 4
  !$omp target exit data map(from: counts, rows)
  if (any(counts /= n/4) .or. any(rows /= 4)) error stop 6

  ! `lastprivate` brings back the last iteration's scalar and array.
  !$omp target teams distribute parallel do lastprivate(row, counts) device(0)
  do j = 1, m
    row = 2*j
    counts = [j, 2*j, 3*j, 4*j]
    rows(j) = row + counts(2)
  end do
  if (row /= 2*m .or. counts(4) /= 4*m .or. rows(3) /= 12) error stop 9

  allocate(weights(m))
  weights = 10
  !$omp target enter data map(to: weights)
  bias = 100
  !$omp target teams distribute
  do j = 1, m
    rows(j) = weighed(j)
  end do
  if (any(rows /= 13)) error stop 7
  !$omp target update to(bias)
  !$omp target teams distribute if(target: m > 0)
  do j = 1, m
    rows(j) = weighed(j)
  end do
  if (any(rows /= 110)) error stop 8
  !$omp target exit data map(release: weights)
  deallocate(weights)
  print '(a)', 'ok'
end program
