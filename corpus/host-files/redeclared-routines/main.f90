! Checks a program that declares for itself routines that module openacc has.
program redeclared
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  interface
    type(c_ptr) function acc_malloc(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine acc_free(address) bind(c)
      import
      type(c_ptr), value :: address
    end subroutine
  end interface
  integer :: acc_get_default_async, acc_count
  integer(acc_handle_kind) :: queue
  integer :: a(100), i
  type(c_ptr) :: memory
  call acc_set_default_async(5)
  queue = acc_get_default_async()
  if (queue /= 5) error stop 1
  !$acc parallel loop async copyout(a)
  do i = 1, 100
    a(i) = i
  end do
  !$acc wait(queue)
  acc_count = sum(a)
  if (acc_count /= 5050) error stop 2
  memory = acc_malloc(64_c_size_t)
  if (.not. c_associated(memory)) error stop 3
  call acc_free(memory)
  print '(a)', 'ok'
end program
