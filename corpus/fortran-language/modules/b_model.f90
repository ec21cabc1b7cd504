! Passes on what it uses, and leaves one body to a submodule.
module model
  use kinds, depth => level
  implicit none
  real(wp), allocatable :: profile(:)
  real(wp) :: level = 0.5_wp
  interface
    module function shade(i) result(s)
      integer, intent(in) :: i
      real(wp) :: s
    end function
  end interface
end module
