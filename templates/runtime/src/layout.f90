! Prints accport_layout.h: the room that this compiler gives an allocatable or pointer component.
program layout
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
  type(intrinsic_0) :: i0
  type(intrinsic_1) :: i1
  type(intrinsic_2) :: i2
  type(derived_0) :: d0
  type(derived_1) :: d1
  type(derived_2) :: d2

  print '(a)', '// Measured by layout.f90. Indexed by whether the type is derived, and by rank.'
  print '(a)', '#pragma once'
  print '(a)', 'namespace accport::detail {'
  print '(a)', 'constexpr unsigned long member_bytes[2][16] = {'
  call print_row(storage_size(i0), storage_size(i1), storage_size(i2))
  call print_row(storage_size(d0), storage_size(d1), storage_size(d2))
  print '(a)', '};'
  print '(a)', '}'

contains

  subroutine print_row(scalar_bits, rank_1_bits, rank_2_bits)
    integer, intent(in) :: scalar_bits, rank_1_bits, rank_2_bits
    integer :: more
    print '(a,16(i0,a))', '    {', scalar_bits / 8, ', ', &
      ((rank_1_bits + more * (rank_2_bits - rank_1_bits)) / 8, ', ', more = 0, 13), &
      (rank_1_bits + 14 * (rank_2_bits - rank_1_bits)) / 8, '},'
  end subroutine
end program
