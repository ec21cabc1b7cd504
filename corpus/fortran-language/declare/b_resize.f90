! This file has no directive.
subroutine resize(n)
  use store, only: table => kept
  integer, allocatable :: other(:)
  if (n > 0) go to 10
  return
10 if (allocated(table)) deallocate(table)
  if (n > 1) allocate(other(n), table(0:n), stat=k)
end subroutine
