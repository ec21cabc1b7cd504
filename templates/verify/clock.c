/* The clock and the random seeds that `accport verify` gives to both builds of a program.
 *
 * Each reading is one second later than the last, so whatever the program derives from the time is the same in both
 * runs, and all of its output can be compared. Libraries such as the GPU's driver and MPI keep the real clock.
 * The definitions are weak, because a program may use these names for things of its own. */
#define _GNU_SOURCE
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define REPLACES __attribute__((weak))
#define CALLED_BY_PROGRAM is_program((uintptr_t)__builtin_return_address(0))

enum { most_segments = 32, first_day = 1600000000 };

static struct {
  uintptr_t start, end;
} segments[most_segments];
static int segment_count;
static __thread long readings;

/* The program's code is the executable and the Fortran compiler's run-time library. */
static int add_segments(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)size, (void)unused;
  const char* name = object->dlpi_name;
  if (name[0] && !strstr(name, "libgfortran") && !strstr(name, "libflang") && !strstr(name, "libFortran")) return 0;
  for (int k = 0; k < object->dlpi_phnum && segment_count < most_segments; k++) {
    const ElfW(Phdr)* header = &object->dlpi_phdr[k];
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_X)) continue;
    segments[segment_count].start = object->dlpi_addr + header->p_vaddr;
    segments[segment_count++].end = object->dlpi_addr + header->p_vaddr + header->p_memsz;
  }
  return 0;
}

__attribute__((constructor)) static void find_program(void) { dl_iterate_phdr(add_segments, 0); }

static int is_program(uintptr_t address) {
  for (int k = 0; k < segment_count; k++)
    if (address >= segments[k].start && address < segments[k].end) return 1;
  return 0;
}

static int read_clock(int is_virtual, clockid_t clock, struct timespec* now) {
  if (!is_virtual) return (int)syscall(SYS_clock_gettime, clock, now);
  *now = (struct timespec){.tv_sec = ++readings + (clock == CLOCK_REALTIME ? first_day : 0)};
  return 0;
}

REPLACES int clock_gettime(clockid_t clock, struct timespec* now) { return read_clock(CALLED_BY_PROGRAM, clock, now); }

REPLACES int timespec_get(struct timespec* now, int base) {
  return read_clock(CALLED_BY_PROGRAM, CLOCK_REALTIME, now) == 0 ? base : 0;
}

REPLACES int gettimeofday(struct timeval* restrict now, void* restrict zone) {
  if (!CALLED_BY_PROGRAM) return (int)syscall(SYS_gettimeofday, now, zone);
  *now = (struct timeval){.tv_sec = ++readings + first_day};
  return 0;
}

REPLACES time_t time(time_t* result) {
  struct timespec now;
  read_clock(CALLED_BY_PROGRAM, CLOCK_REALTIME, &now);
  if (result) *result = now.tv_sec;
  return now.tv_sec;
}

REPLACES clock_t clock(void) {
  struct timespec now;
  read_clock(CALLED_BY_PROGRAM, CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

REPLACES clock_t times(struct tms* used) {
  if (!CALLED_BY_PROGRAM) return syscall(SYS_times, used);
  const clock_t ticks = ++readings * sysconf(_SC_CLK_TCK);
  if (used) *used = (struct tms){.tms_utime = ticks};
  return ticks;
}

REPLACES int getrusage(__rusage_who_t who, struct rusage* used) {
  if (!CALLED_BY_PROGRAM) return (int)syscall(SYS_getrusage, who, used);
  *used = (struct rusage){.ru_utime.tv_sec = ++readings};
  return 0;
}

REPLACES double omp_get_wtime(void) { return (double)++readings; }
REPLACES double omp_get_wtime_(void) { return (double)++readings; }
REPLACES double MPI_Wtime(void) { return (double)++readings; }
REPLACES double mpi_wtime_(void) { return (double)++readings; }

/* gfortran seeds `random_number` from here. */
REPLACES int getentropy(void* buffer, size_t length) {
  if (!CALLED_BY_PROGRAM) return syscall(SYS_getrandom, buffer, length, 0) == (long)length ? 0 : -1;
  for (size_t k = 0; k < length; k++) ((unsigned char*)buffer)[k] = (unsigned char)(157 * k + 59);
  return 0;
}
