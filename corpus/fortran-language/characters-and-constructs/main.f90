! Checks characters, logical kinds, SELECT CASE, BLOCK, named constructs and DO WHILE against the host's results.
module words
  implicit none
  character(*), parameter :: greeting = 'it''s ' // "a ""day"""
  character(5), parameter :: names(3) = [character(5) :: 'one', 'two', 'three']
contains
  integer function weight(word)
    character(*), intent(in) :: word
    weight = 100*len(word) + len_trim(word)
  end function

  subroutine spell(i, line, r)
    !$acc routine seq
    integer, intent(in) :: i
    character(len=24), intent(out) :: line
    integer, intent(out) :: r(:)
    character :: letter, word*7
    logical(1) :: small
    logical(8) :: large
    integer :: j, k, v(4)
    letter = achar(iachar('a') + mod(i, 26))
    word = names(mod(i, 3) + 1)
    line = trim(word) // '-' // letter // greeting(:mod(i, 9)) // '%'
    line(20:22) = adjustr(word(1:3) )
    line(24:) = letter
    word = adjustl('  ' // word)
    r(1:8) = [len_trim(line), len(trim(word)), index(line, 'e'), index(line, trim(word), back=.true.), &
              scan(line, 'aeiou'), verify(word, 'otn'), len(greeting), merge(1, 0, word > 'three' .or. lle(letter, 'c'))]
    select case (letter)
    case ('a', 'e':'g')
      r(9) = 1
    case default
      r(9) = 2
    case ('x':)
      r(9) = 3
    end select
    small = i > 9
    large = small .neqv. mod(i, 2) == 0
    select case (large)
    case (.true.)
      r(10) = 5
    case (.false.)
      r(10) = 6
    end select
    r(11) = 0
    rows: do j = 1, 5
      k = 0
      do
        k = k + 1
        if (k > j) cycle rows
        if (j*k > i) exit rows
        r(11) = r(11) + k
      end do
    end do rows
    r(12) = j + weight(word) + weight(greeting)
    checks: block
      integer :: j(i), k
      j = 2
      k = sum(j)
      r(13) = k
      if (k > 20) exit checks
      r(13) = -k
    end block checks
    v = i
    do while (any(v > 3))
      v = v/[2, 3, 4, 5]
    end do
    if (sum(v) > 4) then
      r(14) = 1
    else if (maxval(v) == 2) then
      r(14) = 2
    else
      r(14) = k
    end if
    if (i < 0) then
      print *, 'never', i, 1.5, (1d0, 2d0), small, line, v, (r(k), k = 1, i)
      write (*, '(a, 2i5, 1x, f8.3, es12.4, l2)') trim(word), i, j, 1.0, 2d0, large
      error stop 'negative'
    end if
  end subroutine
end module

program characters
  use words
  implicit none
  integer, parameter :: n = 60
  character(24) :: lines(n), line
  character(4) :: mode
  integer :: r(15, n), want(14), i
  mode = 'up'
  !$acc parallel loop copyout(lines, r)
  do i = 1, n
    call spell(i, lines(i), r(:14, i))
    r(15, i) = merge(i, -i, mode == 'up')
  end do
  do i = 1, n
    call spell(i, line, want)
    if (line /= lines(i)) error stop 1
    if (any(want /= r(:14, i)) .or. r(15, i) /= i) error stop 2
  end do
  print '(a)', 'ok'
end program
