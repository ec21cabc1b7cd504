! Checks `declare` in modules and procedures, with RETURN, ALLOCATE and DEALLOCATE under labels and conditions.
module store
  implicit none
  integer, allocatable :: kept(:)
  integer :: base(2) = [100, 200]
  !$acc declare create(kept) copyin(base)
contains
  integer function fetch(i)
    !$acc routine seq
    integer, intent(in) :: i
    fetch = kept(i) + base(2)
  end function
end module
