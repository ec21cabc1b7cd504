// The environment variables, read once.
#pragma once

namespace accport::runtime {

struct Settings {
  bool notify_launches, notify_transfers, time;
  bool host_only, chains;
  const char* launch_file;
  const char* device_type;
  long device_number;  // negative if not set, like the rest
  long local_rank;
  long pool_bytes;
  long stack_bytes;
  long copy_threads, cpu_threads;
};

const Settings& settings();

// A whole number, which may end in K, M or G; `otherwise` if the variable is unset or empty.
long number_from_environment(const char* name, long otherwise);

}  // namespace accport::runtime
