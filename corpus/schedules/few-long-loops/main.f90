! Checks teams that span several blocks: their sums, barriers, leader's values and private arrays.
program few_long_loops
  implicit none
  integer, parameter :: long = 13001
  integer :: a(long,2), b(long,2), c(long,2), work(long), largest(2), rows, i, j, top, ticket, tickets, total
  complex(8) :: sums(2), z

  a = reshape([(mod(7*i, 1009) - 500, i = 1, size(a))], shape(a))
  do rows = 1, 2
    total = 0
    !$acc parallel loop gang private(z, top) reduction(+:total) copyout(sums(:rows), largest(:rows))
    do j = 1, rows
      z = j
      top = -huge(top)
      !$acc loop vector reduction(+:z) reduction(max:top)
      do i = 1, long
        z = z + cmplx(a(i,j), i, 8)
        top = max(top, a(i,j) + i)
      end do
      sums(j) = z
      largest(j) = top
      total = total + top
    end do
    do j = 1, rows
      if (sums(j) /= cmplx(j + sum(a(:,j)), long*(long + 1)/2, 8)) error stop 1
      if (largest(j) /= maxval(a(:,j) + [(i, i = 1, long)])) error stop 2
    end do
    if (total /= sum(largest(:rows))) error stop 3

    tickets = 0
    !$acc data copyin(a) copyout(b(:,:rows), c(:,:rows)) copy(tickets)
    !$acc parallel loop gang private(work, ticket) async(1)
    do j = 1, rows
      !$acc atomic capture
      tickets = tickets + 1
      ticket = tickets
      !$acc end atomic
      !$acc loop vector
      do i = 1, long
        work(i) = a(i,j) + ticket
      end do
      !$acc loop vector
      do i = 1, long
        b(i,j) = work(long + 1 - i) - ticket
      end do
    end do
    !$acc parallel loop gang async(2)
    do j = 1, rows
      !$acc loop vector
      do i = 1, long
        c(i,j) = 2*a(i,j)
      end do
      c(1,j) = c(long,j)
      !$acc loop vector
      do i = 2, long
        c(i,j) = c(i,j) + c(1,j)
      end do
    end do
    !$acc wait
    !$acc end data
    if (tickets /= rows .or. any(b(:,:rows) /= a(long:1:-1,:rows))) error stop 4
    if (any(c(2:,:rows) /= 2*(a(2:,:rows) + spread(a(long,:rows), 1, long - 1)))) error stop 5
  end do
  print *, 'ok'
end program
