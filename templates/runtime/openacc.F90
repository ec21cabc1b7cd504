! Module openacc, and the procedures that it declares but C does not define.
! They are external, so that a program may also call them with no declaration at all.

module openacc
  implicit none
  intrinsic :: bit_size
  private :: bit_size
  include 'accport/openacc_common.inc'

  ! gfortran rejects a default LOGICAL result with BIND(C) under -std; flang cannot compile a
  ! procedure with an assumed-rank dummy.
#ifndef __GFORTRAN__
  interface acc_is_present
    logical function accport_is_present(data_arg, bytes) bind(c)
      type(*), dimension(..), target :: data_arg
      type(*), dimension(..), optional :: bytes
    end function
  end interface
#else
contains
  logical function acc_is_present(data_arg, bytes)
    use, intrinsic :: iso_c_binding, only: c_long
    type(*), dimension(..), target :: data_arg
    type(*), dimension(..), optional :: bytes
    interface
      integer(c_long) function accport_is_present(data_arg, bytes) bind(c)
        import :: c_long
        type(*), dimension(..), target :: data_arg
        type(*), dimension(..), optional :: bytes
      end function
    end interface
    if (present(bytes)) then
      acc_is_present = accport_is_present(data_arg, bytes) /= 0
    else
      acc_is_present = accport_is_present(data_arg) /= 0
    end if
  end function
#endif
end module

module accport_openacc_bindings
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_intptr_t, c_size_t
  implicit none
  integer(c_int), parameter :: current = -1, sync = -2

  interface
    function c_get_num_devices(dev_type) bind(c, name='accport_c_get_num_devices')
      import
      integer(c_int), value :: dev_type
      integer(c_int) :: c_get_num_devices
    end function
    subroutine c_set_device_type(dev_type) bind(c, name='accport_c_set_device_type')
      import
      integer(c_int), value :: dev_type
    end subroutine
    function c_get_device_type() bind(c, name='accport_c_get_device_type')
      import
      integer(c_int) :: c_get_device_type
    end function
    subroutine c_set_device_num(dev_num, dev_type) bind(c, name='accport_c_set_device_num')
      import
      integer(c_int), value :: dev_num, dev_type
    end subroutine
    function c_get_device_num(dev_type) bind(c, name='accport_c_get_device_num')
      import
      integer(c_int), value :: dev_type
      integer(c_int) :: c_get_device_num
    end function
    function c_get_property(dev_num, dev_type, property) bind(c, name='accport_c_get_property')
      import
      integer(c_int), value :: dev_num, dev_type, property
      integer(c_size_t) :: c_get_property
    end function
    subroutine c_init_device(dev_num, dev_type) bind(c, name='accport_c_init_device')
      import
      integer(c_int), value :: dev_num, dev_type
    end subroutine
    subroutine c_shutdown_device(dev_num, dev_type) bind(c, name='accport_c_shutdown_device')
      import
      integer(c_int), value :: dev_num, dev_type
    end subroutine
    pure function c_on_device(dev_type) bind(c, name='accport_c_on_device')
      import
      integer(c_int), value :: dev_type
      integer(c_int) :: c_on_device
    end function
    function c_async_test_device(wait_arg, dev_num) bind(c, name='accport_c_async_test_device')
      import
      integer(c_int), value :: wait_arg, dev_num
      integer(c_int) :: c_async_test_device
    end function
    function c_async_test_all_device(dev_num) bind(c, name='accport_c_async_test_all_device')
      import
      integer(c_int), value :: dev_num
      integer(c_int) :: c_async_test_all_device
    end function
    subroutine c_wait_device_async(wait_arg, async_arg, dev_num) &
        bind(c, name='accport_c_wait_device_async')
      import
      integer(c_int), value :: wait_arg, async_arg, dev_num
    end subroutine
    subroutine c_wait_all_device_async(async_arg, dev_num) &
        bind(c, name='accport_c_wait_all_device_async')
      import
      integer(c_int), value :: async_arg, dev_num
    end subroutine
    function c_get_default_async() bind(c, name='accport_c_get_default_async')
      import
      integer(c_int) :: c_get_default_async
    end function
    subroutine c_set_default_async(async_arg) bind(c, name='accport_c_set_default_async')
      import
      integer(c_int), value :: async_arg
    end subroutine
    function c_get_cuda_stream(async_arg) bind(c, name='accport_c_get_cuda_stream')
      import
      integer(c_int), value :: async_arg
      integer(c_intptr_t) :: c_get_cuda_stream
    end function
    function c_set_cuda_stream(async_arg, stream) bind(c, name='accport_c_set_cuda_stream')
      import
      integer(c_int), value :: async_arg
      integer(c_intptr_t), value :: stream
      integer(c_int) :: c_set_cuda_stream
    end function
    function c_wait_any_device(count, wait_arg, dev_num) bind(c, name='accport_c_wait_any_device')
      import
      integer(c_int), value :: count, dev_num
      integer(c_int), intent(in) :: wait_arg(*)
      integer(c_int) :: c_wait_any_device
    end function
    subroutine c_get_property_string(dev_num, dev_type, property, text, length) &
        bind(c, name='accport_get_property_string')
      import
      integer(c_int), value :: dev_num, dev_type, property, length
      character(kind=c_char), intent(out) :: text(*)
    end subroutine
  end interface

contains

  ! A subscript of wait_arg, or -1.
  integer function first_finished(count, wait_arg, dev_num)
    integer, intent(in) :: count, wait_arg(count)
    integer(c_int), intent(in) :: dev_num
    integer(c_int) :: queues(count)
    integer :: i
    do i = 1, count
      queues(i) = int(wait_arg(i), c_int)
    end do
    first_finished = c_wait_any_device(int(count, c_int), queues, dev_num)
    if (first_finished >= 0) first_finished = first_finished + 1
  end function
end module

function acc_get_num_devices(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  integer :: acc_get_num_devices
  acc_get_num_devices = c_get_num_devices(int(dev_type, c_int))
end function

subroutine acc_set_device_type(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  call c_set_device_type(int(dev_type, c_int))
end subroutine

function acc_get_device_type()
  use accport_openacc_bindings
  implicit none
  integer :: acc_get_device_type
  acc_get_device_type = c_get_device_type()
end function

subroutine acc_set_device_num(dev_num, dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num, dev_type
  call c_set_device_num(int(dev_num, c_int), int(dev_type, c_int))
end subroutine

function acc_get_device_num(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  integer :: acc_get_device_num
  acc_get_device_num = c_get_device_num(int(dev_type, c_int))
end function

function acc_get_property(dev_num, dev_type, property)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num, dev_type, property
  integer(c_size_t) :: acc_get_property
  acc_get_property = c_get_property(int(dev_num, c_int), int(dev_type, c_int), int(property, c_int))
end function

function acc_get_memory() result(bytes)
  use accport_openacc_bindings
  use openacc, only: acc_property_memory
  implicit none
  integer(c_size_t) :: bytes
  bytes = c_get_property(c_get_device_num(c_get_device_type()), c_get_device_type(), int(acc_property_memory, c_int))
end function

function acc_get_free_memory() result(bytes)
  use accport_openacc_bindings
  use openacc, only: acc_property_free_memory
  implicit none
  integer(c_size_t) :: bytes
  bytes = c_get_property(c_get_device_num(c_get_device_type()), c_get_device_type(), int(acc_property_free_memory, c_int))
end function

subroutine acc_init(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  call c_init_device(current, int(dev_type, c_int))
end subroutine

subroutine acc_init_device(dev_num, dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num, dev_type
  call c_init_device(int(dev_num, c_int), int(dev_type, c_int))
end subroutine

subroutine acc_shutdown(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  call c_shutdown_device(current, int(dev_type, c_int))
end subroutine

subroutine acc_shutdown_device(dev_num, dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num, dev_type
  call c_shutdown_device(int(dev_num, c_int), int(dev_type, c_int))
end subroutine

pure function acc_on_device(dev_type)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_type
  logical :: acc_on_device
  acc_on_device = c_on_device(int(dev_type, c_int)) /= 0
end function

function acc_async_test(wait_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg
  logical :: acc_async_test
  acc_async_test = c_async_test_device(int(wait_arg, c_int), current) /= 0
end function

function acc_async_test_device(wait_arg, dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg, dev_num
  logical :: acc_async_test_device
  acc_async_test_device = c_async_test_device(int(wait_arg, c_int), int(dev_num, c_int)) /= 0
end function

function acc_async_test_all()
  use accport_openacc_bindings
  implicit none
  logical :: acc_async_test_all
  acc_async_test_all = c_async_test_all_device(current) /= 0
end function

function acc_async_test_all_device(dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num
  logical :: acc_async_test_all_device
  acc_async_test_all_device = c_async_test_all_device(int(dev_num, c_int)) /= 0
end function

subroutine acc_wait(wait_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg
  call c_wait_device_async(int(wait_arg, c_int), sync, current)
end subroutine

subroutine acc_async_wait(wait_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg
  call c_wait_device_async(int(wait_arg, c_int), sync, current)
end subroutine

subroutine acc_wait_device(wait_arg, dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg, dev_num
  call c_wait_device_async(int(wait_arg, c_int), sync, int(dev_num, c_int))
end subroutine

subroutine acc_wait_async(wait_arg, async_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg, async_arg
  call c_wait_device_async(int(wait_arg, c_int), int(async_arg, c_int), current)
end subroutine

subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: wait_arg, async_arg, dev_num
  call c_wait_device_async(int(wait_arg, c_int), int(async_arg, c_int), int(dev_num, c_int))
end subroutine

subroutine acc_wait_all()
  use accport_openacc_bindings
  implicit none
  call c_wait_all_device_async(sync, current)
end subroutine

subroutine acc_async_wait_all()
  use accport_openacc_bindings
  implicit none
  call c_wait_all_device_async(sync, current)
end subroutine

subroutine acc_wait_all_device(dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num
  call c_wait_all_device_async(sync, int(dev_num, c_int))
end subroutine

subroutine acc_wait_all_async(async_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  call c_wait_all_device_async(int(async_arg, c_int), current)
end subroutine

subroutine acc_wait_all_device_async(async_arg, dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg, dev_num
  call c_wait_all_device_async(int(async_arg, c_int), int(dev_num, c_int))
end subroutine

function acc_get_default_async()
  use accport_openacc_bindings
  implicit none
  integer :: acc_get_default_async
  acc_get_default_async = c_get_default_async()
end function

subroutine acc_set_default_async(async_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  call c_set_default_async(int(async_arg, c_int))
end subroutine

function acc_get_cuda_stream(async_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  integer(c_intptr_t) :: acc_get_cuda_stream
  acc_get_cuda_stream = c_get_cuda_stream(int(async_arg, c_int))
end function

function acc_get_hip_stream(async_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  integer(c_intptr_t) :: acc_get_hip_stream
  acc_get_hip_stream = c_get_cuda_stream(int(async_arg, c_int))
end function

subroutine acc_get_property_string(dev_num, dev_type, property, string)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: dev_num, dev_type, property
  character(*), intent(out) :: string
  call c_get_property_string(int(dev_num, c_int), int(dev_type, c_int), int(property, c_int), &
                             string, int(len(string), c_int))
end subroutine

function acc_wait_any(count, wait_arg)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: count, wait_arg(count)
  integer :: acc_wait_any
  acc_wait_any = first_finished(count, wait_arg, current)
end function

function acc_wait_any_device(count, wait_arg, dev_num)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: count, wait_arg(count), dev_num
  integer :: acc_wait_any_device
  acc_wait_any_device = first_finished(count, wait_arg, int(dev_num, c_int))
end function

subroutine acc_set_cuda_stream(async_arg, stream)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  integer(c_intptr_t), intent(in) :: stream
  integer(c_int) :: status
  status = c_set_cuda_stream(int(async_arg, c_int), stream)
end subroutine

subroutine acc_set_hip_stream(async_arg, stream)
  use accport_openacc_bindings
  implicit none
  integer, intent(in) :: async_arg
  integer(c_intptr_t), intent(in) :: stream
  integer(c_int) :: status
  status = c_set_cuda_stream(int(async_arg, c_int), stream)
end subroutine

! The PGI Accelerator model's names.

module accel_lib
  use openacc
  implicit none
  external :: acc_set_device
  integer, external :: acc_get_device
end module

subroutine acc_set_device(dev_type)
  use openacc, only: acc_set_device_type
  implicit none
  integer, intent(in) :: dev_type
  call acc_set_device_type(dev_type)
end subroutine

integer function acc_get_device()
  use openacc, only: acc_get_device_type
  implicit none
  acc_get_device = acc_get_device_type()
end function

! OpenMP's device routines, for compilers whose omp_lib does not bind them to C's.

integer(c_int) function omp_get_num_devices()
  use, intrinsic :: iso_c_binding, only: c_int
  use openacc, only: acc_get_num_devices, acc_device_not_host
  implicit none
  omp_get_num_devices = int(acc_get_num_devices(acc_device_not_host), c_int)
end function

integer(c_int) function omp_get_initial_device()
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  integer(c_int), external :: omp_get_num_devices
  omp_get_initial_device = omp_get_num_devices()
end function

integer(c_int) function omp_get_default_device()
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  interface
    integer(c_int) function accport_default_device() bind(c)
      import :: c_int
    end function
  end interface
  omp_get_default_device = accport_default_device()
end function

subroutine omp_set_default_device(device)
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  integer(c_int), intent(in) :: device
  interface
    subroutine accport_set_default_device(device) bind(c)
      import :: c_int
      integer(c_int), value :: device
    end subroutine
  end interface
  call accport_set_default_device(device)
end subroutine

logical(4) function omp_is_initial_device()
  implicit none
  omp_is_initial_device = .true.
end function
