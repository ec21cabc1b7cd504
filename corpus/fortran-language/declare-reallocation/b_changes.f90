! This file has no directive and no ALLOCATE.
subroutine swap
  use fields
  integer, allocatable :: spare(:)
  call move_alloc(old, spare)
  call move_alloc(from=new, to=old)
  call move_alloc(spare, new)
end subroutine

subroutine extend(value)
  use fields
  integer :: value
  if (value > 0) old = [old, value]
  where (old < 0)
    old = -old
  end where
  call provide(new, size(old))
end subroutine
