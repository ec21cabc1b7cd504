! Checks use association across files: renames, privacy, re-export, enumerators and a submodule.
module kinds
  use iso_c_binding, only: real_kind => c_double, c_int
  implicit none
  private
  integer, parameter, public :: wp = real_kind
  integer, parameter :: hidden = 7
  real(wp), parameter, public :: weights(2, 0:1) = reshape([1, 2, 3, 4]/8.0_wp, [2, 2])
  integer(c_int), public :: level = hidden
  enum, bind(c)
    enumerator :: red, green = hidden, blue
  end enum
  public :: red, blue
end module
