/* Checks that host_data gives the device address of pointers, arrays, scalars and members. */
#include <openacc.h>
#include <stdio.h>

struct field {
  double *values;
  int table;
};

static void fill(double *device, int n, double value) {
#pragma acc parallel loop deviceptr(device)
  for (int i = 0; i < n; i++) device[i] = value;
}

int main(void) {
  double table[2][4] = {{0}}, line[4] = {0}, store[4] = {0}, scalar = 0, absent[1];
  double *pointer = line;
  struct field field = {store, 5};
  void *seen;
  int faults = 0;
#pragma acc data copy(table, pointer[0:4], scalar, field.values[0:4])
  {
#pragma acc host_data use_device(table, pointer, scalar, field.values)
    {
      fill(table[1], sizeof table[1] / sizeof(double), field.table);
      fill(pointer + 1, 2, 2); fill(&scalar, 1, 3);
      fill(field.values, 4, 4);
#pragma acc serial deviceptr(table)
      table[0][0] = 6;
    }
    faults += pointer != line || line[1] != 0;
    for (int wanted = 0; wanted < 2; wanted++) {
#pragma acc host_data use_device(pointer) if (wanted)
      seen = pointer;
      faults += seen != (wanted ? acc_deviceptr(line) : (void *)line);
    }
#pragma acc host_data use_device(absent) if_present
    seen = &absent;
    faults += seen != absent;
  }
  if (faults) return 1;
  if (table[0][0] != 6 || table[0][3] != 0 || table[1][3] != 5) return 4;
  if (line[0] != 0 || line[2] != 2 || scalar != 3 || store[3] != 4) return 5;
  puts("ok");
  return 0;
}
