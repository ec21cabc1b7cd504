! The PGI Accelerator model's name for openacc_lib.h.
      include 'openacc_lib.h'
      external acc_set_device
      integer, external :: acc_get_device
