program reallocation
  use fields
  use openacc
  implicit none
  type holder
    integer, pointer :: values(:)
  end type
  type(holder) :: holders(1)
  integer, target :: first(3) = [1, 2, 3], second(3) = [4, 5, 6]
  integer :: picked(3), step, i

  !$acc init
  old = [1, 2]
  offset = 10
  do step = 1, 40
    call extend(step + 2)
  end do
  !$acc update device(old, offset)
  do step = 1, 3
    !$acc parallel loop present(old, new)
    do i = 1, size(old)
      new(i) = 2*old(i)
    end do
    call swap
  end do
  ! The same shape keeps the storage, and so what the device has.
  old = old + 1
  !$acc update self(old)
  if (any(old /= [(8*i, i = 1, 42)])) error stop 1

  call choose(first)
  call choose(second)
  !$acc parallel loop
  do i = 1, 3
    picked(i) = pick(i)
  end do
  if (any(picked /= [14, 15, 16])) error stop 2
  if (acc_is_present(picked)) error stop 5
  call grow_local

  holders(1)%values => first
  call acc_copyin(holders)
  call acc_copyin(first)
  call acc_attach(holders(1)%values)
  !$acc parallel loop present(holders)
  do i = 1, 1
    holders(i)%values(2) = 20
  end do
  if (step > 0) call acc_detach_finalize_async(holders(1)%values, 1)
  call acc_wait(1)
  call acc_copyout(first)
  call acc_copyout(holders)
  if (any(holders(1)%values /= [1, 20, 3])) error stop 4
  print '(a)', 'ok'
contains
  subroutine grow_local
    integer, allocatable :: list(:)
    !$acc declare create(list)
    integer :: total
    list = [1]
    list = [list, (i, i = 2, 100)]
    !$acc update device(list)
    total = 0
    !$acc parallel loop present(list) reduction(+:total)
    do i = 1, 100
      total = total + list(i)
    end do
    if (total /= 5050) error stop 3
  end subroutine
end program
