/* The PGI Accelerator model's names for the runtime API. */
#ifndef ACCPORT_ACCEL_H
#define ACCPORT_ACCEL_H

#include "openacc.h"

#define acc_set_device acc_set_device_type
#define acc_get_device acc_get_device_type

#define ACCPORT_PROPERTY(name) \
  acc_get_property(acc_get_device_num(acc_device_not_host), acc_device_not_host, name)
#define acc_get_memory() ACCPORT_PROPERTY(acc_property_memory)
#define acc_get_free_memory() ACCPORT_PROPERTY(acc_property_free_memory)

#endif
