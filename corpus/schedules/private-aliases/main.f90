! Checks that a team keeps in step when a routine has another name for its private array.
module rows
  implicit none
contains
  subroutine overwrite(n, row)
    !$acc routine vector
    integer :: n, row(0:n), j
    !$acc loop vector
    do j = 0, n
      row(j) = -j
    end do
  end subroutine
end module

program private_aliases
  use rows
  implicit none
  integer, parameter :: n = 200, m = 3
  integer :: a(0:n, m), b(0:n, m), work(0:n), i, j, last

  b = reshape([((i + j, j = 0, n), i = 1, m)], shape(b))
  !$acc parallel loop gang private(work, last) copyin(b) copyout(a)
  do i = 1, m
    !$acc loop vector
    do j = 0, n
      work(j) = b(j, i)
    end do
    last = work(n) + work(0)
    call overwrite(n, work)
    !$acc loop vector
    do j = 0, n
      a(j, i) = last + work(n - j)
    end do
  end do

  do i = 1, m
    if (any(a(:, i) /= [(2 * i + j, j = 0, n)])) error stop 1
  end do
  print '(a)', 'ok'
end program
