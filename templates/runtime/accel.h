/* The PGI Accelerator model's names for the runtime API. */
#ifndef ACCPORT_ACCEL_H
#define ACCPORT_ACCEL_H

#include "openacc.h"

#define acc_set_device acc_set_device_type
#define acc_get_device acc_get_device_type

#endif
