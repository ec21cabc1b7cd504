! `hidden` is this program's own implicitly typed variable, and `level` is not in scope.
program modules
  use model, only: wp, shade, table => profile, blue, red, how_deep => depth
  use openacc
  real(wp) :: got(50)
  logical :: on_device(50)
  allocate(table(0:2), source=[10.0_wp, 20.0_wp, 30.0_wp])
  hidden = 0.25
  how_deep = 4
  !$acc parallel loop copyout(got, on_device)
  do i = 1, 50
    got(i) = shade(i) + hidden + blue - red + how_deep
    on_device(i) = acc_on_device(acc_device_not_host)
  end do
  do i = 1, 50
    if (got(i) /= 10*mod(i, 3) + 10 + 2 + 0.25*(1 + mod(i, 2)) + 0.25 + 8 + 4) error stop 1
  end do
  if (.not. all(on_device)) error stop 2
  print '(a)', 'ok'
end program
