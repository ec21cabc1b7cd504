#include "settings.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>

#include "failure.h"

namespace accport::runtime {

namespace {

const char* text_from_environment(const char* name) {
  const char* text = getenv(name);
  return text && *text ? text : nullptr;
}

long first_number(std::initializer_list<const char*> names, long otherwise) {
  for (const char* name : names) {
    if (text_from_environment(name)) return number_from_environment(name, otherwise);
  }
  return otherwise;
}

// The cores that this process may use without taking them from the other ranks on its node.
long own_cores() {
  cpu_set_t mask;
  const long allowed = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 1;
  const long ranks = first_number(
      {"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
       "PMI_LOCAL_SIZE", "PALS_LOCAL_SIZE"},
      // Slurm writes "4(x2),3" here.
      atol(text_from_environment("SLURM_STEP_TASKS_PER_NODE") ? getenv("SLURM_STEP_TASKS_PER_NODE")
                                                              : "1"));
  return std::min(allowed, sysconf(_SC_NPROCESSORS_ONLN) / std::max(ranks, 1L));
}

Settings read_settings() {
  Settings read;
  // As in NVIDIA's compilers, bit 0 of the aliases selects launches and bit 1 transfers.
  const long notify = number_from_environment("ACCPORT_NOTIFY", 0)
                          ? 3
                          : first_number({"ACC_NOTIFY", "NV_ACC_NOTIFY"}, 0);
  read.notify_launches = notify & 1;
  read.notify_transfers = notify & 2;
  read.time = first_number({"ACCPORT_TIME", "NV_ACC_TIME"}, 0);
  read.chains = number_from_environment("ACCPORT_CHAINS", 1);
  read.host_only = number_from_environment("ACCPORT_HOST_ONLY", 0);
  read.launch_file = text_from_environment("ACCPORT_LAUNCH_FILE");
  read.device_type = text_from_environment("ACC_DEVICE_TYPE");
  read.device_number = number_from_environment("ACC_DEVICE_NUM", -1);
  read.local_rank =
      first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                    "PMI_LOCAL_RANK", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"},
                   -1);
  read.pool_bytes = number_from_environment("ACCPORT_POOL_BYTES", -1);
  read.stack_bytes = (number_from_environment("ACCPORT_STACK_BYTES", 16 << 10) + 15) / 16 * 16;
  read.copy_threads = std::clamp(
      number_from_environment("ACCPORT_COPY_THREADS", std::min(own_cores(), 12L)), 1L, 64L);
  read.cpu_threads =
      std::clamp(number_from_environment("ACCPORT_CPU_THREADS", own_cores()), 1L, 1024L);
  return read;
}

}  // namespace

long number_from_environment(const char* name, long otherwise) {
  const char* text = text_from_environment(name);
  if (!text) return otherwise;
  char* end;
  const long value = strtol(text, &end, 10);
  const bool has_digits = end != text;
  const char* const units = "KMG";
  const char* unit = *end ? strchr(units, toupper(*end)) : nullptr;
  const int shift = unit ? 10 * (unit - units + 1) : 0;
  if (unit) end++;
  if (!has_digits || end[strspn(end, " ")] || value < 0 || value >> (60 - shift)) {
    fail("%s is '%s'; it must be a whole number that is not negative", name, text);
  }
  return value << shift;
}

const Settings& settings() {
  static const Settings once = read_settings();
  return once;
}

}  // namespace accport::runtime
