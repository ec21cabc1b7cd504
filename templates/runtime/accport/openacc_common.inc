! What module openacc and openacc_lib.h share. This file is valid in
! both source forms at any line length, so no statement is continued.

      integer, parameter :: openacc_version = 202211
! The default kind, without using a name as likely to be taken as KIND.
      integer, parameter :: acc_device_kind = bit_size(0) / 8
      integer, parameter :: acc_device_property_kind = acc_device_kind
      integer, parameter :: acc_device_property = acc_device_kind
      integer, parameter :: acc_handle_kind = acc_device_kind
      integer, parameter :: acc_device_current = -1
      integer, parameter :: acc_device_none = 0
      integer, parameter :: acc_device_default = 1
      integer, parameter :: acc_device_host = 2
      integer, parameter :: acc_device_not_host = 4
      integer, parameter :: acc_device_nvidia = 5
      integer, parameter :: acc_device_radeon = 8
      integer, parameter :: acc_property_memory = 1
      integer, parameter :: acc_property_free_memory = 2
      integer, parameter :: acc_property_shared_memory_support = 3
      integer, parameter :: acc_property_name = 65537
      integer, parameter :: acc_property_vendor = 65538
      integer, parameter :: acc_property_driver = 65539
      integer, parameter :: acc_async_noval = -1
      integer, parameter :: acc_async_sync = -2
      integer, parameter :: acc_async_default = -3

! Devices and queues. These are defined in openacc.F90.
      interface
      function acc_get_num_devices(dev_type)
        integer, intent(in) :: dev_type
        integer :: acc_get_num_devices
      end function
      subroutine acc_set_device_type(dev_type)
        integer, intent(in) :: dev_type
      end subroutine
      function acc_get_device_type()
        integer :: acc_get_device_type
      end function
      subroutine acc_set_device_num(dev_num, dev_type)
        integer, intent(in) :: dev_num, dev_type
      end subroutine
      function acc_get_device_num(dev_type)
        integer, intent(in) :: dev_type
        integer :: acc_get_device_num
      end function
      function acc_get_property(dev_num, dev_type, property)
        use, intrinsic :: iso_c_binding, only: c_size_t
        integer, intent(in) :: dev_num, dev_type, property
        integer(c_size_t) :: acc_get_property
      end function
      function acc_get_memory()
        use, intrinsic :: iso_c_binding, only: c_size_t
        integer(c_size_t) :: acc_get_memory
      end function
      function acc_get_free_memory()
        use, intrinsic :: iso_c_binding, only: c_size_t
        integer(c_size_t) :: acc_get_free_memory
      end function
      subroutine acc_init(dev_type)
        integer, intent(in) :: dev_type
      end subroutine
      subroutine acc_init_device(dev_num, dev_type)
        integer, intent(in) :: dev_num, dev_type
      end subroutine
      subroutine acc_shutdown(dev_type)
        integer, intent(in) :: dev_type
      end subroutine
      subroutine acc_shutdown_device(dev_num, dev_type)
        integer, intent(in) :: dev_num, dev_type
      end subroutine
      pure function acc_on_device(dev_type)
        integer, intent(in) :: dev_type
        logical :: acc_on_device
      end function
      function acc_async_test(wait_arg)
        integer, intent(in) :: wait_arg
        logical :: acc_async_test
      end function
      function acc_async_test_device(wait_arg, dev_num)
        integer, intent(in) :: wait_arg, dev_num
        logical :: acc_async_test_device
      end function
      function acc_async_test_all()
        logical :: acc_async_test_all
      end function
      function acc_async_test_all_device(dev_num)
        integer, intent(in) :: dev_num
        logical :: acc_async_test_all_device
      end function
      subroutine acc_wait(wait_arg)
        integer, intent(in) :: wait_arg
      end subroutine
      subroutine acc_async_wait(wait_arg)
        integer, intent(in) :: wait_arg
      end subroutine
      subroutine acc_wait_device(wait_arg, dev_num)
        integer, intent(in) :: wait_arg, dev_num
      end subroutine
      subroutine acc_wait_async(wait_arg, async_arg)
        integer, intent(in) :: wait_arg, async_arg
      end subroutine
      subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)
        integer, intent(in) :: wait_arg, async_arg, dev_num
      end subroutine
      subroutine acc_wait_all()
      end subroutine
      subroutine acc_async_wait_all()
      end subroutine
      subroutine acc_wait_all_device(dev_num)
        integer, intent(in) :: dev_num
      end subroutine
      subroutine acc_wait_all_async(async_arg)
        integer, intent(in) :: async_arg
      end subroutine
      subroutine acc_wait_all_device_async(async_arg, dev_num)
        integer, intent(in) :: async_arg, dev_num
      end subroutine
      function acc_get_default_async()
        integer :: acc_get_default_async
      end function
      subroutine acc_set_default_async(async_arg)
        integer, intent(in) :: async_arg
      end subroutine
      function acc_get_cuda_stream(async_arg)
        use, intrinsic :: iso_c_binding, only: c_intptr_t
        integer, intent(in) :: async_arg
        integer(c_intptr_t) :: acc_get_cuda_stream
      end function
      function acc_get_hip_stream(async_arg)
        use, intrinsic :: iso_c_binding, only: c_intptr_t
        integer, intent(in) :: async_arg
        integer(c_intptr_t) :: acc_get_hip_stream
      end function
      subroutine acc_get_property_string(num,dev_type,property,string)
        integer, intent(in) :: num, dev_type, property
        character(*), intent(out) :: string
      end subroutine
      function acc_wait_any(count, wait_arg)
        integer, intent(in) :: count, wait_arg(count)
        integer :: acc_wait_any
      end function
      function acc_wait_any_device(count, wait_arg, dev_num)
        integer, intent(in) :: count, wait_arg(count), dev_num
        integer :: acc_wait_any_device
      end function
      subroutine acc_set_cuda_stream(async_arg, stream)
        use, intrinsic :: iso_c_binding, only: c_intptr_t
        integer, intent(in) :: async_arg
        integer(c_intptr_t), intent(in) :: stream
      end subroutine
      subroutine acc_set_hip_stream(async_arg, stream)
        use, intrinsic :: iso_c_binding, only: c_intptr_t
        integer, intent(in) :: async_arg
        integer(c_intptr_t), intent(in) :: stream
      end subroutine
      end interface

! Data. A size or a queue may be an integer of any kind.
! Each interface is written out: given an abstract one, gfortran 12
! sometimes passes addresses in place of descriptors.
      interface acc_copyin
      subroutine accport_in(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_copyin_async
      subroutine accport_in_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_in_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface
      interface acc_pcopyin
        procedure accport_in
      end interface
      interface acc_present_or_copyin
        procedure accport_in
      end interface

      interface acc_create
      subroutine accport_new(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_create_async
      subroutine accport_new_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_new_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface
      interface acc_pcreate
        procedure accport_new
      end interface
      interface acc_present_or_create
        procedure accport_new
      end interface

      interface acc_copyout
      subroutine accport_out(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_copyout_async
      subroutine accport_out_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_out_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface acc_copyout_finalize
      subroutine accport_end_out(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_copyout_finalize_async
      subroutine accport_end_out_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_end_out_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface acc_delete
      subroutine accport_drop(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_delete_async
      subroutine accport_drop_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_drop_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface acc_delete_finalize
      subroutine accport_end(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_delete_finalize_async
      subroutine accport_end_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_end_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface acc_update_device
      subroutine accport_put(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_update_device_async
      subroutine accport_put_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_put_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface acc_update_self
      subroutine accport_get(data_arg, bytes) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      end interface
      interface acc_update_self_async
      subroutine accport_get_2(data_arg, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: async_arg
      end subroutine
      subroutine accport_get_3(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..) :: bytes, async_arg
      end subroutine
      end interface

      interface
      function accport_malloc(bytes) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(*), dimension(..) :: bytes
        type(c_ptr) :: accport_malloc
      end function
      subroutine accport_c_free(data_dev) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: data_dev
      end subroutine
      subroutine accport_map_data(data_arg, data_dev, bytes) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(*), dimension(..), target :: data_arg, bytes
        type(c_ptr), value :: data_dev
      end subroutine
      subroutine accport_unmap_data(data_arg) bind(c)
        type(*), dimension(..), target :: data_arg
      end subroutine
      function accport_deviceptr(data_arg) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(*), dimension(..), target :: data_arg
        type(c_ptr) :: accport_deviceptr
      end function
      function accport_c_hostptr(data_dev) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: data_dev
        type(c_ptr) :: accport_c_hostptr
      end function
      subroutine accport_to_device(dest, src, bytes, async) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: dest
        type(*), dimension(..) :: src, bytes
        type(*), dimension(..), optional :: async
      end subroutine
      subroutine accport_from_device(dest, src, bytes, async) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(*), dimension(..) :: dest, bytes
        type(c_ptr), value :: src
        type(*), dimension(..), optional :: async
      end subroutine
      subroutine accport_within_device(dest, src, bytes, async) bind(c)
        use, intrinsic :: iso_c_binding, only: c_ptr
        type(c_ptr), value :: dest, src
        type(*), dimension(..) :: bytes
        type(*), dimension(..), optional :: async
      end subroutine
      subroutine accport_d2d(dest, src, bytes, to, from, async) bind(c)
        type(*), dimension(..), target :: dest, src, bytes, to, from
        type(*), dimension(..), optional :: async
      end subroutine
      subroutine accport_attach(ptr_addr, async_arg) bind(c)
        type(*), dimension(..) :: ptr_addr
        type(*), dimension(..), optional :: async_arg
      end subroutine
      end interface
      interface acc_malloc
        procedure accport_malloc
      end interface
      interface acc_map_data
        procedure accport_map_data
      end interface
      interface acc_unmap_data
        procedure accport_unmap_data
      end interface
      interface acc_deviceptr
        procedure accport_deviceptr
      end interface
      interface acc_free
        procedure accport_c_free
      end interface
      interface acc_hostptr
        procedure accport_c_hostptr
      end interface
      interface acc_memcpy_to_device
        procedure accport_to_device
      end interface
      interface acc_memcpy_to_device_async
        procedure accport_to_device
      end interface
      interface acc_memcpy_from_device
        procedure accport_from_device
      end interface
      interface acc_memcpy_from_device_async
        procedure accport_from_device
      end interface
      interface acc_memcpy_device
        procedure accport_within_device
      end interface
      interface acc_memcpy_device_async
        procedure accport_within_device
      end interface
      interface acc_memcpy_d2d
        procedure accport_d2d
      end interface
      interface acc_memcpy_d2d_async
        procedure accport_d2d
      end interface
      interface acc_attach
        procedure accport_attach
      end interface
      interface acc_attach_async
        procedure accport_attach
      end interface
      interface acc_detach
        procedure accport_attach
      end interface
      interface acc_detach_async
        procedure accport_attach
      end interface
      interface acc_detach_finalize
        procedure accport_attach
      end interface
      interface acc_detach_finalize_async
        procedure accport_attach
      end interface
