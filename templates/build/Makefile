# Builds this tree, which accport translated from OpenACC. It does not need accport.
#
#   make -j                    for {{ build.target }}
#   make -j TARGET=cpu         for cuda, hip or cpu (an emulated GPU)
#   make -j ARCH=sm_80         for another GPU
#
# FC, CC, CXX, NVCC, HIPCC, FFLAGS, CFLAGS, KERNEL_FLAGS, LDFLAGS and LDLIBS may be set too.

TARGET = {{ build.target }}
ARCH_cuda = {% if build.target == Target::Cuda %}{{ build.architectures }}{% else %}{{ Target::Cuda.default_architecture() }}{% endif %}
ARCH_hip = {% if build.target == Target::Hip %}{{ build.architectures }}{% else %}{{ Target::Hip.default_architecture() }}{% endif %}
ARCH = $(ARCH_$(TARGET))
BUILD = build/accport

ifeq ($(origin FC),default)
FC = {{ build.fortran_compiler }}
endif
ifeq ($(origin CC),default)
CC = {{ build.c_compiler }}
endif
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) /usr/local/cuda \
  $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/{{ toolchain::PRIVATE_TOOLKIT }})) nvcc)
export HIP_PLATFORM = amd

FFLAGS ?= -O2
CFLAGS ?= -O2
{%- for (target, flags) in build.kernel_flags %}
{%- if !flags.is_empty() %}
KERNEL_FLAGS_{{ target }} ={% for flag in flags %} {{ flag.value() }}{% endfor %}
{%- endif %}
{%- endfor %}
KERNEL_FLAGS ?= $(KERNEL_FLAGS_$(TARGET))

all:{% for program in build.programs %} {{ program.name }}{% endfor %}{% for library in build.libraries %} $(BUILD)/lib{{ library.name }}.a{% endfor %}

ACCPORT_TARGET = $(TARGET)
ACCPORT_ARCH = $(ARCH)
ACCPORT_BUILD = $(BUILD)/runtime
ACCPORT_FFLAGS = {{ build.kind_flags }}
include {{ RUNTIME_FOLDER }}/runtime.mk

OPENACC = {{ DEFINE_OPENACC }} -I$(ACCPORT_RUNTIME)
FORTRAN = $(FC) $(FFLAGS) $(OPENACC) -I$(ACCPORT_FORTRAN_BUILD)
LIBS ={% for flag in build.link_flags %} {{ flag.value() }}{% endfor %} $(LDLIBS)

# Objects made for another target, or by another compiler, are of no use.
SETTINGS = $(TARGET) $(ARCH) $(FC) $(CC) $(CXX) $(FFLAGS) $(CFLAGS) $(KERNEL_FLAGS)
ifneq ($(strip $(SETTINGS)),$(strip $(file <$(BUILD)/settings)))
$(shell rm -f $(BUILD)/*.o $(ACCPORT_BUILD)/*.o $(ACCPORT_FORTRAN_LIBRARY); mkdir -p $(BUILD))
$(file >$(BUILD)/settings,$(SETTINGS))
endif

.PHONY: all clean
.SUFFIXES:
clean:
	rm -rf $(BUILD){% for program in build.programs %} {{ program.name }}{% endfor %}

{%- macro objects(part) %} $(BUILD)/{{ part.name }}.o{% if part.kernels.is_some() %} $(BUILD)/{{ part.name }}.kernels.o{% if part.is_fortran %} $(BUILD)/{{ part.name }}.interfaces.o{% endif %}{% endif %}{% endmacro %}

{%- for program in build.programs %}

{{ program.name }}:{{ objects(build.parts[program.main]) }}{% for library in program.libraries %} $(BUILD)/lib{{ library }}.a{% endfor %} \
   {% if program.is_fortran %} $(ACCPORT_FORTRAN_LIBRARY){% endif %} $(ACCPORT_LIBRARY)
	{% if program.is_fortran %}$(FC){% else %}$(CC){% endif %} $(LDFLAGS) -o $@ -Wl,--start-group $^ -Wl,--end-group $(LIBS) $(ACCPORT_LIBS)
{%- endfor %}

{%- for library in build.libraries %}

$(BUILD)/lib{{ library.name }}.a:{% for index in library.parts %} \
   {{ objects(build.parts[*index]) }}{% endfor %}
	rm -f $@
	$(AR) rcs $@ $^
{%- endfor %}

{%- for part in build.parts %}

$(BUILD)/{{ part.name }}.o: {{ part.source.prerequisite() }}{% for include in part.includes %} {{ include.prerequisite() }}{% endfor %}
{%- for name in part.needs %} $(BUILD)/{{ name }}.o{% endfor %}
{%- if part.is_fortran %}{% if part.interfaces.is_some() %} $(BUILD)/{{ part.name }}.interfaces.o{% endif %} $(ACCPORT_FORTRAN_LIBRARY)
	@mkdir -p $(BUILD)/{{ part.modules }}
	$(FORTRAN) -J$(BUILD)/{{ part.modules }}{% for folder in part.module_path %}{% if *folder != part.modules %} -I$(BUILD)/{{ folder }}{% endif %}{% endfor %}
{%- else %}{% if let Some(interfaces) = part.interfaces %} {{ interfaces.prerequisite() }}{% endif %}
	$(CC) $(CFLAGS) $(OPENACC)
{%- endif %}{% for flag in part.flags %} {{ flag.shell() }}{% endfor %} -c {{ part.source.shell() }} -o $@
{%- if let Some(interfaces) = part.interfaces %}{% if part.is_fortran %}
$(BUILD)/{{ part.name }}.interfaces.o: {{ interfaces.prerequisite() }} $(ACCPORT_FORTRAN_LIBRARY)
	@mkdir -p $(BUILD)/{{ part.modules }}
	$(FC) $(ACCPORT_FFLAGS) -fPIC -J$(BUILD)/{{ part.modules }} -c {{ interfaces.shell() }} -o $@
{%- endif %}{% endif %}
{%- if let Some(kernels) = part.kernels %}
$(BUILD)/{{ part.name }}.kernels.o: {{ kernels.prerequisite() }}{% if part.is_fortran %} $(ACCPORT_FORTRAN_LIBRARY){% endif %}
	{% if part.has_kernels %}$(ACCPORT_COMPILE) $(KERNEL_FLAGS){% else %}$(ACCPORT_COMPILE_PLAIN){% endif %}{% if part.is_fortran %} -I$(ACCPORT_FORTRAN_BUILD){% endif %} -c {{ kernels.shell() }} -o $@
{%- endif %}
{%- endfor %}
