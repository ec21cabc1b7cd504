/* What translated host code hands to the accport runtime. Includes no system header, so that it
   cannot disturb the feature macros of the file that includes it. */
#ifndef ACCPORT_H
#define ACCPORT_H

#ifdef __cplusplus
extern "C" {
#endif

/* The part of a Fortran 2018 C descriptor that every compiler lays out alike. */
typedef struct accport_descriptor {
  void* base_addr;
  unsigned long elem_len;
  int version;
  signed char rank;
  char compiler_specific[3];
  struct {
    long lower_bound, extent, sm;
  } dim[15];
} accport_descriptor;

/* One subscript of a C subarray. */
typedef struct accport_dimension {
  long start, length;
  unsigned long element_bytes;
  int through_pointer;
} accport_dimension;

enum { accport_is_object, accport_is_pointer, accport_is_slice };

/* A C variable or subarray in a data clause. */
typedef struct accport_data {
  int kind;
  const volatile void* address; /* of the object, or of the pointer or array that is subscripted */
  unsigned long bytes;          /* of the object, or of the pointer's target type */
  int rank;
  const accport_dimension* dimensions;
} accport_data;

/* The cast is for pointers that are `restrict`. */
#define ACCPORT_ADDRESS(x) ((const volatile void*)&(x))
#define ACCPORT_OBJECT(x) (&(const accport_data){accport_is_object, ACCPORT_ADDRESS(x), sizeof(x), 0, 0})
#define ACCPORT_POINTER(p) \
  (&(const accport_data){accport_is_pointer, ACCPORT_ADDRESS(p), __extension__ sizeof *(p), 0, 0})
#define ACCPORT_THROUGH(start, length, bytes) {(long)(start), (long)(length), (bytes), 1}
#define ACCPORT_WITHIN(start, length, bytes) {(long)(start), (long)(length), (bytes), 0}
#define ACCPORT_SLICE(p, ...)                                                   \
  (&(const accport_data){                                                       \
      accport_is_slice, ACCPORT_ADDRESS(p), 0,                                  \
      sizeof((const accport_dimension[]){__VA_ARGS__}) / sizeof(accport_dimension), \
      (const accport_dimension[]){__VA_ARGS__}})

/* Leaves the innermost data construct of this thread. */
void accport_end_data(void);

/* False while the host is the current device type. */
int accport_on_device(void);

/* In a verifying build: true if the original statements of the region just called are to
   run, or to run once more. */
int accport_replays(void);

/* Gives Fortran the address of a polymorphic object, which c_loc cannot. */
void* accport_address(void* object);

/* The device address of host data, or its host address if `wanted` is 0. */
void* accport_use_device(const accport_data* data, int wanted, int if_present, const char* name,
                         const char* site);
void* accport_use_device_fortran(accport_descriptor* data, int wanted, int if_present,
                                 const char* name, const char* site);

#ifdef __cplusplus
}
#endif

#endif
