  ! The preprocessor never sees this file.
  !$acc parallel loop
  do i = 1, 4
    k(i) = 2 * k(i)
  end do
