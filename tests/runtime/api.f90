! Checks module openacc, and components attached as the glue attaches them.
program api
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  type patch
    integer :: tag
    real(c_double), pointer :: near(:), far(:)
    real(c_double), allocatable :: grid(:,:), weight
    integer :: total
  end type
  interface
    subroutine sum_patch(p, near, far, grid, weight, lower, complete) bind(c)
      import :: c_bool, c_long
      type(*), dimension(..), target :: p, near, far, grid, weight
      integer(c_long), intent(in) :: lower(*)
      logical(c_bool), value :: complete
    end subroutine
  end interface
  real(c_double), target :: a(6, 4), b(24)
  type(patch), target :: p
  type(c_ptr) :: device
  character(80) :: name
  integer(acc_device_kind) :: kind
  integer :: i

  kind = acc_get_device_type()
  call acc_init(kind)
  call acc_set_device_num(0, kind)
  call acc_get_property_string(0, kind, acc_property_name, name)
  call check(acc_get_num_devices(kind) > 0 .and. name /= ' ' .and. name(80:) == ' ', 1)
  call check(acc_get_property(0, kind, acc_property_memory) == acc_get_memory() .and. acc_get_free_memory() > 0, 2)
  call check(acc_on_device(acc_device_host), 3)

  a = 1
  call acc_copyin(a)
  call acc_pcopyin(a(1, 2), 48)
  call check(acc_is_present(a(:, 2:3)), 4)
  call check(acc_is_present(a(1, 1), 192_c_size_t) .and. .not. acc_is_present(b), 5)
  a = 2
  call acc_update_device_async(a(2:6:2, 3), 1)
  call acc_update_device_async(a(1, 1), 8, 1)
  call acc_wait_async(1, 2)
  call check(acc_wait_any(2, [acc_async_sync, 2]) == 2, 6)
  call acc_copyout(a)
  call check(sum(a) == 48, 7)
  call acc_copyout_finalize_async(a, 2)
  call acc_wait_all()
  call check(sum(a) == 28 .and. a(4, 3) == 2 .and. acc_async_test(2), 8)

  device = acc_malloc(192)
  call acc_memcpy_to_device(device, a, 192)
  call acc_map_data(b, device, c_sizeof(b))
  call check(c_associated(acc_deviceptr(b), device), 9)
  call check(c_associated(acc_hostptr(device), c_loc(b)), 10)
  call acc_update_self(b)
  call acc_unmap_data(b)
  call acc_free(device)
  call check(sum(b) == 28, 11)
  call through_the_include_file()

  ! Two pointers with one target and different bounds.
  b = [(i, i = 1, 24)]
  p%tag = 1000
  p%near(0:) => b(1:3)
  p%far => b(1:24:8)
  allocate(p%grid(-1:0, 2:4), p%weight)
  p%grid = 0
  p%weight = 100
  call sum_patch(p, p%near, p%far, p%grid, p%weight, int([0, 1, -1, 2], c_long), &
                 logical(command_argument_count() == 0, c_bool))
  call check(p%total == 1000 + 3 + 17 + 6 .and. p%grid(0, 4) == 100 .and. sum(p%grid) == 100, 12)
  call check(associated(p%far, b(1:24:8)) .and. lbound(p%grid, 2) == 2, 13)
  call acc_shutdown(kind)
  print '(a)', 'ok'

contains

  subroutine check(condition, number)
    logical, intent(in) :: condition
    integer, intent(in) :: number
    if (condition) return
    print '(a,i0)', 'failed check ', number
    error stop
  end subroutine
end program
