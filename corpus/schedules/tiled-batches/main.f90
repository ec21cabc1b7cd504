! Checks tiled nests in Fortran: a batch of products with a reduction, the column-update order, and linear subscripts.
program batches
  implicit none
  integer, parameter :: n = 370, m = 361, p = 35, nb = 2
  real :: a(n,p,nb), b(p,m), c(n,m,nb), d(n,m), flat(p*n), weight(p), s, factor
  integer :: i, j, k, l, row, positive, gram(n,n)
  a = reshape([(mod(7*i, 11) - 5, i = 1, size(a))], shape(a))
  b = reshape([(mod(5*i, 7) - 3, i = 1, size(b))], shape(b))
  flat = reshape(transpose(a(:,:,1)), shape(flat))
  weight = [(mod(k, 3), k = 1, p)]
  positive = 0
  !$acc parallel loop collapse(3) reduction(+:positive) copyout(c)
  do l = 1, nb
    do j = 1, m
      do i = 1, n
        s = l
        do k = 1, p
          s = s + a(i,k,l) * b(k,j)
        end do
        c(i,j,l) = s
        if (s > 0) positive = positive + 1
      end do
    end do
  end do
  do l = 1, nb
    if (any(c(:,:,l) /= l + matmul(a(:,:,l), b))) error stop 1
  end do
  if (positive /= count(c > 0)) error stop 2

  !$acc kernels copyout(d)
  do j = 1, m
    d(:,j) = j
    do k = 1, p
      factor = 2 * b(k,j)
      do i = 1, n
        d(i,j) = d(i,j) + factor * a(i,k,2)
      end do
    end do
  end do
  !$acc end kernels
  if (any(d /= spread([(j, j = 1, m)], 1, n) + 2*matmul(a(:,:,2), b))) error stop 3

  gram = -1
  !$acc parallel loop copy(gram)
  do j = 1, n
    !$acc loop
    do i = 1, j
      row = (i - 1) * p
      s = 0
      do k = 1, p
        s = s + weight(k) * flat(row + k) * flat((j - 1)*p + k)
      end do
      gram(i,j) = nint(s)
    end do
  end do
  do j = 1, n
    do i = 1, n
      if (gram(i,j) /= merge(nint(sum(weight * a(i,:,1) * a(j,:,1))), -1, i <= j)) error stop 4
    end do
  end do
  print '(a)', 'ok'
end program
