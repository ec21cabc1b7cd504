! The OpenACC 3.3 runtime API, for either source form.
      include 'accport/openacc_common.inc'

! Unlike the module's, this result is of kind c_bool: this file must
! pass the program's own checks for standard Fortran.
      interface acc_is_present
      function accport_is_present(data_arg, bytes) bind(c)
        use, intrinsic :: iso_c_binding, only: c_bool
        type(*), dimension(..), target :: data_arg
        type(*), dimension(..), optional :: bytes
        logical(c_bool) :: accport_is_present
      end function
      end interface
