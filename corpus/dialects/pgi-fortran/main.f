c     Checks the PGI Accelerator model in fixed form: regions that
c     infer everything, loop clauses, mirrored and reflected arrays.
      module store
      real, allocatable :: kept(:)
!$acc mirror(kept)
      contains
      subroutine double(v, n)
      real v(n)
!$acc reflected(v)
!$acc region do parallel, vector(64) unroll(2)
      do 10 i = 1, n
        v(i) = 2*v(i)
   10 continue
      end subroutine
      end module

      program older
      use accel_lib
      use store
      parameter (n = 90, m = 40)
      real a(n,m), work(n), v(n)
      if (acc_get_num_devices(acc_device_nvidia) .lt. 1) stop 1
      call acc_set_device(acc_device_nvidia)
      if (acc_get_free_memory() .le. 0) stop 5
      if (acc_get_free_memory() .gt. acc_get_memory()) stop 6
      total = 0
!$acc data region local(work) copyout(a)
!$acc region
!$acc do parallel
      do 30 i = 1, n
        run = i
!$acc do kernel
        do 20 j = 1, m
          run = mod(3*run, 7.0)
          a(i,j) = run
          total = total + run
   20   continue
   30 continue
!$acc do host
      do 50 k = 1, 2
!$acc do independent, vector(32), seq(4)
        do 40 i = 1, n
          work(i) = k*i
   40   continue
   50 continue
!$acc end region
!$acc updateout(work)
!$acc end data region
      if (a(1,3) .ne. 6 .or. total .ne. sum(a)) stop 2
      if (work(n) .ne. 2*n) stop 3

      allocate(kept(n))
      kept = 4
!$acc update device(kept)
      v = 0
!$acc data region copyin(v)
      v = 1
!$acc region do updatein(v), update host(kept)
      do 60 i = 1, n
        kept(i) = kept(i) + v(i)
   60 continue
      call double(v, n)
!$acc update host(v)
!$acc end data region
      if (any(kept .ne. 5) .or. any(v .ne. 2)) stop 4
      deallocate(kept)
      write(*,'(a)') 'ok'
      end
