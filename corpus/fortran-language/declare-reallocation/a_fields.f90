! Checks that a declared variable's device copy follows every way of giving it other storage.
module fields
  implicit none
  integer, allocatable :: old(:), new(:), offset
  integer, pointer :: chosen(:) => null()
  private :: chosen
  !$acc declare create(old, new, offset, chosen)
  interface provide
    module procedure provide_integers
  end interface
contains
  subroutine provide_integers(array, n)
    integer, allocatable, intent(out) :: array(:)
    integer, intent(in) :: n
    allocate(array(n))
  end subroutine

  subroutine choose(array)
    integer, target :: array(:)
    chosen => array
  end subroutine

  integer function pick(i)
    !$acc routine seq
    integer, intent(in) :: i
    pick = chosen(i) + offset
  end function
end module
