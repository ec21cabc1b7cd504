! Checks that host_data gives device addresses and keeps bounds, for arrays of each kind, scalars and members.
subroutine fill(device, n, value)
  real(8) :: device(n), value
  !$acc parallel loop deviceptr(device)
  do i = 1, n
    device(i) = value
  end do
end subroutine

subroutine fill_column(table, wanted)
  real(8) :: table(2, 0:*)
  logical :: wanted
  !$acc host_data use_device(table) if(wanted)
  if (wanted) call fill(table(1, 1), 2, 7d0)
  if (.not. wanted) table(1, 0) = 8
  !$acc end host_data
end subroutine

program device_addresses
  type field
    real(8), allocatable :: values(:)
  end type
  type(field) :: f
  real(8), allocatable :: line(:)
  real(8) :: table(2, 2), single(1)
  allocate (line(-1:2), f%values(3))
  line = 0; table = 0; f%values = 0; single = 0
  !$acc data copy(line, table, single, f%values)
  !$acc host_data use_device(line, f%values, single)
  first = lbound(line, 1)
  call fill(line(0), 2, 1d0)
  call fill(f%values, size(f%values), 2d0)
  !$acc serial deviceptr(single)
  single(1) = 3
  !$acc end serial
  !$acc end host_data
  if (first /= -1 .or. any(line /= 0)) stop 1
  call fill_column(table, .false.)
  if (table(1, 1) /= 8) stop 2
  call fill_column(table, .true.)
  !$acc end data
  if (any(line /= [0, 1, 1, 0]) .or. any(f%values /= 2) .or. single(1) /= 3) stop 3
  if (any(table(:, 1) /= 0) .or. any(table(:, 2) /= 7)) stop 4
  print '(a)', 'ok'
end program
