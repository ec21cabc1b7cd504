C     Checks jumps, DATA, COMMON, EQUIVALENCE and keywords as names.
      PROGRAM OLD
      IMPLICIT REAL*8 (A-H,O-Z), INTEGER*2 (N)
      INTEGER N, TYPE, RANK, WRITE
      PARAMETER (N = 90)
      DIMENSION TYPE(N), RANK(N,2), WRITE(N), IF(N), WORK(2*N), UPPER(N)
      COMMON // SCALE, /TABLE/ KIND, STEPS(4), /SPARE/ IDLE
      EQUIVALENCE (WORK(N+1), UPPER(1))
      CHARACTER*4 WORD
      HALF(X) = X/2
      INDEX(I,J) = I + N*(J-1)
      BOTH(X,I) = HALF(X+I)*HALF(X-I) + SCALE
      SCALE = 3
      KIND = 2
      DO 5 I = 1, 4
    5 STEPS(I) = 10*I
      WORD = 'DONE'
C$ACC PARALLEL LOOP COPYOUT(TYPE, WRITE, IF)
      DO 60 I = 1, N
         TYPE(I) = 0
         WRITE(I) = LOOKUP(I)
         IF(I) = BOTH(1.D0, I)
         GO TO (10, 20, 30), MOD(I, 5)
         IF (I - 45) 40, 60, 50
   10    TYPE(I) = TYPE(I) + 1
   20    TYPE(I) = TYPE(I) + 2
         IF (TYPE(I) .LT. 9) GOTO10
   30    TYPE(I) = TYPE(I) + 100
         GO TO 60
   40    DO 45 NSMALL = 1, 9
            IF (NSMALL**2 .GT. I) GO TO 46
   45    CONTINUE
   46    TYPE(I) = -NSMALL
   50    TYPE(I) = TYPE(I) - 1000
   60 CONTINUE
C     The host's loop shares its last statement with the device's.
      DO 70 J = 1, 2
C$ACC PARALLEL LOOP COPY(RANK)
      DO70I=1,N
         RANK(I,J) = 0
         IF (I .EQ. 7) GO TO 70
         RANK(I,J) = INDEX(I,J)
   70 CONTINUE
      DO 80 I = 1, 2*N
   80 WORK(I) = 1
C$ACC KERNELS COPY(WORK)
      DO 90 I = 1, N
   90 UPPER(I) = WORK(N+I-1) + 1
C$ACC END KERNELS
      DO 99 I = 1, N
         IF (WRITE(I) .NE. LOOKUP(I)) STOP 1
         IF (IF(I) .NE. INT((1-I*I)/4.D0 + 3)) STOP 2
         IWANT = -1000
         IF (I .LT. 45) IWANT = -1001 - INT(SQRT(I + 0.5))
         IF (I .EQ. 45) IWANT = 0
         IF (MOD(I,5) .EQ. 1) IWANT = 109
         IF (MOD(I,5) .EQ. 2) IWANT = 111
         IF (MOD(I,5) .EQ. 3) IWANT = 100
         IF (TYPE(I) .NE. IWANT) STOP 3
         IF (RANK(I,2) .NE. I + N .AND. I .NE. 7) STOP 4
         IF (WORK(N+I) .NE. I + 1) STOP 5
   99 CONTINUE
      IF (RANK(7,1) .NE. 0 .OR. WORD .NE. 'DONE') STOP 6
      WRITE (*,'(A)') 'ok'
      END

      FUNCTION LOOKUP(I)
      DOUBLE PRECISION FACTOR, T
      COMMON FACTOR
      COMMON /TABLE/ K, T(4)
      DIMENSION JUMPS(2,3)
      DATA BASE, JUMPS /1.5, 2*7, 1, -2, 2*30/
      LOOKUP = FACTOR*T(MOD(I,4)+1) + JUMPS(K, MOD(I,3)+1) + 2*BASE
      IF (I .GT. 50) GO TO 9
      LOOKUP = -LOOKUP
    9 END
