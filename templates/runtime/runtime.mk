# Builds the accport runtime, and says how to compile and link the code that uses it.
# Include this file, or run: make -f runtime.mk ACCPORT_TARGET=cpu accport-runtime accport-fortran
#
# Settings:
#   ACCPORT_TARGET         cuda, hip or cpu
#   ACCPORT_ARCH           one or more GPU architectures, such as sm_90 or gfx90a
#   ACCPORT_BUILD          where the library goes
#   ACCPORT_FORTRAN_BUILD  where the parts that depend on the Fortran compiler go
#   ACCPORT_FFLAGS         the program's default-kind flags, such as -fdefault-integer-8
#   ACCPORT_OPTIMIZE       optimisation flags for kernels
#   ACCPORT_CXXFLAGS       more flags for the runtime's C++ files
#   CXX, FC, NVCC, HIPCC   compilers; FC is needed only by Fortran programs
#
# Results:
#   ACCPORT_LIBRARY          the static library
#   ACCPORT_FORTRAN_LIBRARY  module openacc's library; openacc.mod and accport_layout.h lie beside it
#   ACCPORT_COMPILE          the command that compiles a generated file of kernels
#   ACCPORT_COMPILE_PLAIN    the command that compiles a generated file with no kernels
#   ACCPORT_LIBS             what a link needs after the libraries

ACCPORT_RUNTIME := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ACCPORT_TARGET ?= cuda
ACCPORT_BUILD ?= build/runtime-$(ACCPORT_TARGET)
ACCPORT_FORTRAN_BUILD ?= $(ACCPORT_BUILD)/fortran
NVCC ?= nvcc
HIPCC ?= hipcc
ifeq ($(origin FC),default)
FC = gfortran
endif

ACCPORT_LIBRARY = $(ACCPORT_BUILD)/libaccport.a
ACCPORT_FORTRAN_LIBRARY = $(ACCPORT_FORTRAN_BUILD)/libaccport_fortran.a
ACCPORT_COMPILE_PLAIN = $(CXX) -std=c++17 -O1 -fPIC -fno-lto -fno-exceptions -I$(ACCPORT_RUNTIME)

# The folder above the one that holds a compiler, and link flags for a library's folder under it.
accport_root = $(abspath $(dir $(realpath $(shell command -v $(firstword $(1)))))..)
accport_folder = $(patsubst %/,%,$(dir $(firstword $(wildcard $(addsuffix /$(2),$(addprefix $(1)/,\
  lib64 lib targets/*/lib))))))
accport_comma := ,

ifeq ($(ACCPORT_TARGET),cuda)
ACCPORT_OPTIMIZE ?= -O3
ACCPORT_COMPILE = $(NVCC) -x cu -std=c++17 $(ACCPORT_OPTIMIZE) -DACCPORT_CUDA -I$(ACCPORT_RUNTIME) \
  -Xcompiler -fPIC,-fno-lto $(foreach arch,$(ACCPORT_ARCH:sm_%=%),\
  -gencode arch=compute_$(arch),code=sm_$(arch) -gencode arch=compute_$(arch),code=compute_$(arch))
ACCPORT_LIBS = $(addprefix -L,$(call accport_folder,$(call accport_root,$(NVCC)),libcudart_static.a)) \
  -lcudart_static -lstdc++ -lm -ldl -lrt -lpthread
else ifeq ($(ACCPORT_TARGET),hip)
ACCPORT_OPTIMIZE ?= -O3
ACCPORT_COMPILE = $(HIPCC) -x hip -std=c++17 $(ACCPORT_OPTIMIZE) -DACCPORT_HIP -I$(ACCPORT_RUNTIME) \
  -fPIC $(addprefix --offload-arch=,$(ACCPORT_ARCH))
ACCPORT_LIBS = $(foreach folder,$(call accport_folder,$(call accport_root,$(HIPCC)),libamdhip64.so),\
  -L$(folder) -Wl$(accport_comma)-rpath$(accport_comma)$(folder)) -lamdhip64 -lstdc++ -lm -ldl -lpthread
else ifeq ($(ACCPORT_TARGET),cpu)
ACCPORT_OPTIMIZE ?= -O2
ACCPORT_COMPILE = $(CXX) -x c++ -std=c++17 $(ACCPORT_OPTIMIZE) -DACCPORT_CPU -I$(ACCPORT_RUNTIME) \
  -fPIC -fno-lto -fno-exceptions -fno-strict-aliasing
ACCPORT_LIBS = -lstdc++ -lm -ldl -lpthread
else
$(error ACCPORT_TARGET is '$(ACCPORT_TARGET)'; it must be cuda, hip or cpu)
endif

accport_outer_goal := $(.DEFAULT_GOAL)
accport_sources := $(wildcard $(addprefix $(ACCPORT_RUNTIME)/,*.h accport/*.h src/* src/*/*))

.PHONY: accport-runtime accport-fortran accport-settings
accport-runtime: $(ACCPORT_LIBRARY)
accport-fortran: $(ACCPORT_FORTRAN_LIBRARY)
accport-settings:
	$(info COMPILE=$(strip $(ACCPORT_COMPILE)))
	$(info COMPILE_PLAIN=$(strip $(ACCPORT_COMPILE_PLAIN)))
	$(info LIBS=$(strip $(ACCPORT_LIBS)))
	@:

$(ACCPORT_LIBRARY): $(ACCPORT_BUILD)/core.o $(ACCPORT_BUILD)/backend.o
	rm -f $@
	$(AR) rcs $@ $^

$(ACCPORT_BUILD)/core.o: $(accport_sources)
	@mkdir -p $(@D)
	$(ACCPORT_COMPILE_PLAIN) $(ACCPORT_CXXFLAGS) -c $(ACCPORT_RUNTIME)/src/core.cpp -o $@

$(ACCPORT_BUILD)/backend.o: $(accport_sources)
	@mkdir -p $(@D)
ifeq ($(ACCPORT_TARGET),cpu)
	$(ACCPORT_COMPILE) $(ACCPORT_CXXFLAGS) -c $(ACCPORT_RUNTIME)/src/backend/cpu.cpp -o $@
else
	$(ACCPORT_COMPILE) -c $(ACCPORT_RUNTIME)/src/backend/gpu.cpp -o $@
endif

# Compilers differ in the flag that names a module's folder, but all write to the current one.
accport_fortran = cd $(ACCPORT_FORTRAN_BUILD) && \
  $(if $(findstring /,$(firstword $(FC))),$(abspath $(firstword $(FC))),$(firstword $(FC))) \
  $(wordlist 2,$(words $(FC)),$(FC)) $(ACCPORT_FFLAGS)

$(ACCPORT_FORTRAN_LIBRARY): $(addprefix $(ACCPORT_RUNTIME)/,accport/openacc_common.inc openacc.F90 src/layout.f90)
	@mkdir -p $(@D)/accport
	cp $< $(@D)/accport
	cp $(filter %90,$^) $(@D)
	$(accport_fortran) layout.f90 -o layout && ./layout > accport_layout.h
	$(accport_fortran) -fPIC -c openacc.F90 -o openacc.o
	rm -f $@
	$(AR) rcs $@ $(@D)/openacc.o

# A makefile that includes this one keeps its own first goal.
ifneq ($(firstword $(MAKEFILE_LIST)),$(ACCPORT_RUNTIME)/runtime.mk)
.DEFAULT_GOAL := $(accport_outer_goal)
endif
