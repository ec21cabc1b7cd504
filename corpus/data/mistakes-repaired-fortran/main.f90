! Data mistakes that get a warning and the sequential result.
! accport: allow-file(early-data-exit, outside-subarray)
subroutine add(a, b, n, way)
  integer :: n, way, a(n), b(n)
  !$acc data copyout(b)
  do k = 1, 3
    !$acc data copy(a)
    !$acc kernels
    a = a + 1
    !$acc end kernels
    if (way == 1) return
    if (way == 2) go to 10
    if (way == 3) cycle
    exit
    !$acc end data
  end do
10 continue
  !$acc kernels
  b = way
  !$acc end kernels
  !$acc end data
end subroutine

program repaired
  use openacc
  implicit none
  integer, parameter :: added(4) = [1, 2, 5, 6], left(4) = [-1, 2, 3, 4]
  integer :: a(0:201), b(200), way, i
  a = 0
  b = -1
  do way = 1, 4
    call add(a, b, 200, way)
    if (any(a(:199) /= added(way)) .or. any(b /= left(way)) .or. acc_is_present(a)) error stop 1
  end do
  a = [(i*i, i = 0, 201)]
  !$acc parallel loop copyin(a(1:200)) copyout(b)
  do i = 1, 200
    b(i) = a(i - 1) - 2*a(i) + a(i + 1)
  end do
  if (any(b /= 2)) error stop 2
  print '(a)', 'ok'
end program
