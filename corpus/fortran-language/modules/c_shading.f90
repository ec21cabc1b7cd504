! The body takes its arguments from the interface.
submodule (model) shading
  implicit none
  integer, parameter :: period = 3
contains
  module procedure shade
    s = profile(mod(i, period)) + depth*level + weights(2, mod(i, 2))
  end procedure
end submodule
