# Builds the runtime's test programs. Takes the settings of runtime.mk, such as ACCPORT_TARGET.
here := $(dir $(lastword $(MAKEFILE_LIST)))
warnings = -Wall -Wextra -Werror
ACCPORT_CXXFLAGS = $(warnings)
include $(here)../../templates/runtime/runtime.mk

build = $(ACCPORT_BUILD)
fortran = $(ACCPORT_FORTRAN_BUILD)
kernel_warnings = $(if $(filter cuda,$(ACCPORT_TARGET)),-Werror all-warnings,$(warnings))
headers = $(here)check.h $(wildcard $(ACCPORT_RUNTIME)/accport/*.h)

.PHONY: all
all: $(build)/regions $(build)/api_c $(fortran)/api_fortran

$(build)/%.test.o: $(here)%.cpp $(headers)
	@mkdir -p $(@D)
	$(ACCPORT_COMPILE) $(kernel_warnings) -c $< -o $@

$(build)/regions: $(patsubst %,$(build)/%.test.o,kernels data queues failures main) $(ACCPORT_LIBRARY)
	$(CC) $^ $(ACCPORT_LIBS) -o $@

$(build)/api_c: $(here)api.c $(ACCPORT_LIBRARY)
	$(CC) -std=c99 -pedantic $(warnings) -I$(ACCPORT_RUNTIME) $^ $(ACCPORT_LIBS) -o $@

$(fortran)/members.o: $(here)members.cpp $(headers) $(ACCPORT_FORTRAN_LIBRARY)
	$(ACCPORT_COMPILE) $(kernel_warnings) -I$(fortran) -c $< -o $@

$(fortran)/api_fortran: $(here)api.f90 $(here)include.f $(fortran)/members.o $(ACCPORT_FORTRAN_LIBRARY) $(ACCPORT_LIBRARY)
	$(FC) $(FFLAGS) -I$(fortran) -I$(ACCPORT_RUNTIME) $^ $(ACCPORT_LIBS) -o $@
