! The constants and types of the intrinsic modules, as gfortran and flang have them on 64-bit Linux.
! Their procedures are in fortran_intrinsics.toml.

module iso_fortran_env
  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
  integer, parameter :: real32 = 4, real64 = 8, real128 = 16
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: input_unit = 5, output_unit = 6, error_unit = 0
  integer, parameter :: iostat_end = -1, iostat_eor = -2
  integer, parameter :: character_storage_size = 8, file_storage_size = 8
end module

module iso_c_binding
  integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
  integer, parameter :: c_size_t = 8, c_intptr_t = 8, c_ptrdiff_t = 8, c_intmax_t = 8
  integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8
  integer, parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8
  integer, parameter :: c_float = 4, c_double = 8, c_long_double = 10
  integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_long_double_complex = 10
  integer, parameter :: c_bool = 1, c_char = 1
  character, parameter :: c_null_char = achar(0), c_horizontal_tab = achar(9), c_new_line = achar(10)
  type c_ptr
    integer(8) :: address
  end type
  type c_funptr
    integer(8) :: address
  end type
  type(c_ptr), parameter :: c_null_ptr = c_ptr(0)
end module

module ieee_arithmetic
end module

module ieee_exceptions
end module

module ieee_features
end module

module openacc
  integer, parameter :: acc_device_kind = kind(0), acc_handle_kind = kind(0), acc_device_property_kind = kind(0)
  integer, parameter :: acc_device_none = 0, acc_device_default = 1, acc_device_host = 2, acc_device_not_host = 4
  integer, parameter :: acc_device_nvidia = 5, acc_device_radeon = 8, acc_device_current = -1
  integer, parameter :: acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3
end module

module accel_lib
  use openacc
end module
