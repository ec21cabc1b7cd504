! Checks tiles for complex products, and for contractions with more than two parallel or inner loops.
program contractions
  implicit none
  integer, parameter :: n = 67, m = 3, p = 5, q = 7, wide = 70
  real(8) :: a(n,m,p,0:q-1), b(p,0:q-1,wide,2), c(n,m,wide,2), s
  complex(8) :: x(19,n), y(19,wide), z(n,wide), t
  integer :: image(n+2,m+2,p), weight(3,3,p,17), layer(n,m,17), i, j, k, l, u, v, last, total

  a = reshape([(mod(7*i, 11) - 5, i = 1, size(a))], shape(a))
  b = reshape([(mod(5*i, 7) - 3, i = 1, size(b))], shape(b))
  do last = -1, q - 1, q
    c = -1
    !$acc parallel loop collapse(4) private(s) copy(c)
    do v = 1, 2
      do u = 1, wide
        do j = 1, m
          do i = 1, n
            if (i == u + j) cycle
            s = v
            do l = 0, last
              do k = 1, p
                s = s + a(i,j,k,l) * b(k,l,u,v)
              end do
            end do
            c(i,j,u,v) = s
          end do
        end do
      end do
    end do
    do concurrent (i = 1:n, j = 1:m, u = 1:wide, v = 1:2)
      s = merge(-1d0, v + sum(a(i,j,:,:last) * b(:,:last,u,v)), i == u + j)
      if (c(i,j,u,v) /= s) error stop 1
    end do
  end do

  x = reshape([(cmplx(mod(i, 5), mod(i, 3) - 1, 8), i = 1, size(x))], shape(x))
  y = reshape([(cmplx(mod(i, 7) - 2, mod(i, 4), 8), i = 1, size(y))], shape(y))
  !$acc parallel loop collapse(2) private(t) copyout(z)
  do j = 1, wide
    do i = 1, n
      t = 0
      do k = 1, 19
        t = t + conjg(x(k,i)) * y(k,j)
      end do
      z(i,j) = t
    end do
  end do
  if (any(z /= matmul(conjg(transpose(x)), y))) error stop 2

  image = reshape([(mod(3*i, 13), i = 1, size(image))], shape(image))
  weight = reshape([(mod(i, 5) - 2, i = 1, size(weight))], shape(weight))
  layer = 1
  total = 0
  !$acc parallel loop collapse(3) copy(layer) reduction(+:total)
  do l = 1, 17
    do j = 1, m
      do i = 1, n
        do k = 1, p
          do v = -1, 1
            do u = 1, 3
              layer(i,j,l) = layer(i,j,l) + weight(u,v+2,k,l) * image(i+u-1,j+v+1,k)
            end do
          end do
        end do
        total = total + layer(i,j,l)
      end do
    end do
  end do
  do concurrent (i = 1:n, j = 1:m, l = 1:17)
    if (layer(i,j,l) /= 1 + sum(weight(:,:,:,l) * image(i:i+2,j:j+2,:))) error stop 3
  end do
  if (total /= sum(layer)) error stop 4
  print *, 'ok'
end program
