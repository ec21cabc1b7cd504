// What the C and Fortran data routines share.
#pragma once

#include "accport/host_data.h"

namespace accport::runtime {

enum class DataRoutine {
  copyin,
  create,
  copyout,
  copyout_finalize,
  release,
  delete_finalize,
  update_device,
  update_self,
};

enum class Route { to_device, to_host, on_device };

void run_data_routine(const char* routine, DataRoutine what, HostData data, long async);

// With `finish`, an asynchronous copy to the host is complete on return.
void copy_memory(const char* routine, Route route, void* target, const void* source, long bytes,
                 long async, bool finish);

}  // namespace accport::runtime
