! Checks preprocessor lines that are indented, inside and outside a region.
program indented
  implicit none
  #include "factor.h"
  integer :: a(100), i
  #define OFFSET 7
  !$acc parallel loop copyout(a)
  do i = 1, 100
    #  ifdef FACTOR
    a(i) = FACTOR * i + OFFSET
    #  else
    a(i) = 0
    #  endif
  end do
  #if FACTOR > 1
  if (any(a /= [(3 * i + 7, i = 1, 100)])) error stop 1
  #else
  error stop 2
  #endif
  print '(a)', 'ok'
end program
