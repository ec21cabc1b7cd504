! Each way out of `fill` must copy `a` back and drop `scratch`.
subroutine fill(a, n, way)
  use store
  implicit none
  integer :: n, way, a(n), i, square
  integer, allocatable :: scratch(:)
  !$acc declare copy(a)
  !$acc declare create(scratch)
  square(i) = i*i
  allocate(scratch(n))
  !$acc parallel loop present(kept, scratch)
  do i = 1, n
    kept(i) = square(i)
    scratch(i) = way
  end do
  !$acc parallel loop present(a, scratch)
  do i = 1, n
    a(i) = a(i) + fetch(i) + scratch(i)
  end do
  if (way == 1) return
  if (way == 2) go to 99
  deallocate(scratch)
  if (way == 3) then
    return
  end if
99 end subroutine

program declared
  use openacc
  implicit none
  integer :: a(40), way, i
  do way = 1, 4
    call resize(10*way)
    a = 1
    call fill(a, 10*way, way)
    if (acc_is_present(a)) error stop 1
    if (any(a(:10*way) /= [(201 + i*i + way, i = 1, 10*way)])) error stop 2
  end do
  print '(a)', 'ok'
end program
