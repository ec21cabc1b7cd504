! Prints accport_layout.h: the room that this compiler gives an allocatable or pointer component.
program layout
  use iso_c_binding, only: c_intptr_t, c_loc
  implicit none
  type record
    real :: value
  end type
  type intrinsic_0
    real, pointer :: member
  end type
  type intrinsic_1
    real, pointer :: member(:)
  end type
  type intrinsic_2
    real, pointer :: member(:,:)
  end type
  type derived_0
    type(record), pointer :: member
  end type
  type derived_1
    type(record), pointer :: member(:)
  end type
  type derived_2
    type(record), pointer :: member(:,:)
  end type
  type polymorphic_0
    class(record), pointer :: member
  end type
  type polymorphic_1
    class(record), pointer :: member(:)
  end type
  type polymorphic_2
    class(record), pointer :: member(:,:)
  end type
  type unlimited_0
    class(*), pointer :: member
  end type
  type unlimited_1
    class(*), pointer :: member(:)
  end type
  type unlimited_2
    class(*), pointer :: member(:,:)
  end type
  type callable
    procedure(), pointer, nopass :: member
  end type
  type text
    character(:), pointer :: member
    integer(c_intptr_t) :: next
  end type
  type(polymorphic_0) :: p0
  type(polymorphic_1) :: p1
  type(polymorphic_2) :: p2
  type(unlimited_0) :: u0
  type(unlimited_1) :: u1
  type(unlimited_2) :: u2
  type(callable) :: c
  type(text), target :: t
  type(intrinsic_0) :: i0
  type(intrinsic_1) :: i1
  type(intrinsic_2) :: i2
  type(derived_0) :: d0
  type(derived_1) :: d1
  type(derived_2) :: d2

  print '(a)', '// Measured by layout.f90. Indexed by the kind of component, and by rank.'
  print '(a)', '#pragma once'
  print '(a)', 'namespace accport::detail {'
  print '(a)', 'constexpr unsigned long member_bytes[5][16] = {'
  call print_row(storage_size(i0), storage_size(i1), storage_size(i2))
  call print_row(storage_size(d0), storage_size(d1), storage_size(d2))
  call print_row(storage_size(p0), storage_size(p1), storage_size(p2))
  call print_row(storage_size(u0), storage_size(u1), storage_size(u2))
  call print_row(storage_size(c), 0, 0)
  print '(a)', '};'
  print '(a)', '}'
  print '(a)', '// What follows all components for each one that is a character of deferred length.'
  print '(2a)', '#define ACCPORT_LENGTH_OF(name) ', trim(length_member())

contains

  character(80) function length_member()
    integer(c_intptr_t) :: place
    place = transfer(c_loc(t%next), place) - transfer(c_loc(t), place)
    length_member = 'static_assert(false, "this compiler keeps a length in an unknown place")'
    if (8 * place /= storage_size(i0)) return
    if (storage_size(t) == storage_size(i0) + 64) length_member = 'static_assert(true)'
    if (storage_size(t) == storage_size(i0) + 128) length_member = 'long accport_length_of_##name'
  end function

  subroutine print_row(scalar_bits, rank_1_bits, rank_2_bits)
    integer, intent(in) :: scalar_bits, rank_1_bits, rank_2_bits
    integer :: more
    print '(a,16(i0,a))', '    {', scalar_bits / 8, ', ', &
      ((rank_1_bits + more * (rank_2_bits - rank_1_bits)) / 8, ', ', more = 0, 13), &
      (rank_1_bits + 14 * (rank_2_bits - rank_1_bits)) / 8, '},'
  end subroutine
end program
