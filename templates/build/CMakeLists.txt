# Builds this tree, which accport translated from OpenACC. It does not need accport, but it needs GNU make.
#
#   cmake -B build -DACCPORT_TARGET=cpu && cmake --build build -j

cmake_minimum_required(VERSION 3.18)
project(translated LANGUAGES C CXX{% if build.has_fortran %} Fortran{% endif %})

set(ACCPORT_TARGET {{ build.target }} CACHE STRING "cuda, hip or cpu (an emulated GPU)")
set(ACCPORT_ARCH "" CACHE STRING "GPU architectures, with blanks between them")
set(arch_cuda "{% if build.target == Target::Cuda %}{{ build.architectures }}{% else %}{{ Target::Cuda.default_architecture() }}{% endif %}")
set(arch_hip "{% if build.target == Target::Hip %}{{ build.architectures }}{% else %}{{ Target::Hip.default_architecture() }}{% endif %}")
if(NOT ACCPORT_ARCH)
  set(ACCPORT_ARCH "${arch_${ACCPORT_TARGET}}")
endif()
{%- for (target, flags) in build.kernel_flags %}
{%- if !flags.is_empty() %}
set(kernel_flags_{{ target }}{% for flag in flags %} {{ flag.cmake() }}{% endfor %})
{%- endif %}
{%- endfor %}
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
  # As in the original's own build, assertions stay.
  string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
  string(REPLACE "-DNDEBUG" "" CMAKE_Fortran_FLAGS_RELEASE "${CMAKE_Fortran_FLAGS_RELEASE}")
endif()

# The runtime's makefile builds it, and says how kernels are compiled and linked.
find_program(GNU_MAKE NAMES gmake make REQUIRED)
if(ACCPORT_TARGET STREQUAL "cuda")
  find_program(NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda "$ENV{HOME}/.local/share/{{ toolchain::PRIVATE_TOOLKIT }}"
    PATH_SUFFIXES bin REQUIRED)
elseif(ACCPORT_TARGET STREQUAL "hip")
  find_program(HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin REQUIRED)
endif()
string(MAKE_C_IDENTIFIER "runtime ${ACCPORT_TARGET} ${ACCPORT_ARCH}" runtime)
# make cannot name a path that has a blank in it, so it reaches the runtime through a link.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/{{ RUNTIME_FOLDER }}" "${PROJECT_BINARY_DIR}/runtime-source" SYMBOLIC)
set(in_environment "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS HIP_PLATFORM=amd)
set(make_runtime ${in_environment} "${GNU_MAKE}" -s -j4 -f runtime-source/runtime.mk "ACCPORT_BUILD=${runtime}"
  "ACCPORT_TARGET=${ACCPORT_TARGET}" "ACCPORT_ARCH=${ACCPORT_ARCH}" "ACCPORT_FFLAGS={{ build.kind_flags }}"
  "CXX=${CMAKE_CXX_COMPILER}" "FC=${CMAKE_Fortran_COMPILER}" "NVCC=${NVCC}" "HIPCC=${HIPCC}")
execute_process(COMMAND ${make_runtime} accport-settings {%- if build.has_fortran %} accport-fortran{% endif %}
  WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" OUTPUT_VARIABLE settings RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The runtime's makefile failed")
endif()
foreach(name COMPILE COMPILE_PLAIN LIBS)
  string(REGEX MATCH "${name}=([^\n]*)" line "${settings}")
  separate_arguments(ACCPORT_${name} UNIX_COMMAND "${CMAKE_MATCH_1}")
endforeach()
add_custom_target(runtime COMMAND ${make_runtime} accport-runtime BYPRODUCTS "${runtime}/libaccport.a" VERBATIM)

add_compile_options({{ DEFINE_OPENACC }})
include_directories({{ RUNTIME_FOLDER }}{% if build.has_fortran %} "${PROJECT_BINARY_DIR}/${runtime}/fortran"{% endif %})
set(libraries{% for flag in build.link_flags %} {{ flag.cmake() }}{% endfor %}
{%- if build.has_fortran %} "${PROJECT_BINARY_DIR}/${runtime}/fortran/libaccport_fortran.a"{% endif %}
  "${PROJECT_BINARY_DIR}/${runtime}/libaccport.a" ${ACCPORT_LIBS})
{%- if build.uses_mpi %}
find_package(MPI REQUIRED)
link_libraries(MPI::MPI_C{% if build.has_fortran %} MPI::MPI_Fortran{% endif %})
{%- endif %}

# Adds a generated C++ file to a target. The other arguments are the command that compiles it.
function(add_kernels target name source)
  add_custom_command(OUTPUT ${name}.kernels.o DEPENDS "${source}" VERBATIM
    COMMAND ${in_environment} ${ARGN} "-I${runtime}/fortran" -c "${source}" -o ${name}.kernels.o)
  target_sources(${target} PRIVATE ${name}.kernels.o)
endfunction()

{%- macro sources(target, part) %}
target_sources({{ target }} PRIVATE {{ part.source.cmake() }}{% if part.is_fortran %}{% if let Some(interfaces) = part.interfaces %} {{ interfaces.cmake() }}{% endif %}{% endif %})
{%- if !part.flags.is_empty() %}
set_property(SOURCE {{ part.source.cmake() }} PROPERTY COMPILE_OPTIONS{% for flag in part.flags %} {{ flag.cmake() }}{% endfor %})
{%- endif %}
{%- if let Some(kernels) = part.kernels %}
add_kernels({{ target }} {{ part.name }} {{ kernels.cmake() }} {% if part.has_kernels %}${ACCPORT_COMPILE} ${kernel_flags_${ACCPORT_TARGET}}{% else %}${ACCPORT_COMPILE_PLAIN}{% endif %})
{%- endif %}
{%- endmacro %}

{%- for library in build.libraries %}
{%- let target = format!("library.{}", library.name) %}

add_library({{ target }} STATIC)
set_target_properties({{ target }} PROPERTIES OUTPUT_NAME {{ library.name }} Fortran_MODULE_DIRECTORY modules/{{ target }})
target_include_directories({{ target }} INTERFACE "${PROJECT_BINARY_DIR}/modules/{{ target }}")
{%- if !library.above.is_empty() %}
target_link_libraries({{ target }} PUBLIC{% for name in library.above %} library.{{ name }}{% endfor %})
{%- endif %}
{%- for index in library.parts %}{{ sources(target, build.parts[*index]) }}{% endfor %}
{%- endfor %}

{%- for program in build.programs %}

add_executable({{ program.name }})
set_target_properties({{ program.name }} PROPERTIES Fortran_MODULE_DIRECTORY modules/{{ program.name }}
  LINKER_LANGUAGE {% if build.parts[program.main].is_fortran %}Fortran{% else %}C{% endif %})
{{- sources(program.name, build.parts[program.main]) }}
target_link_libraries({{ program.name }} PRIVATE{% for name in program.libraries %} library.{{ name }}{% endfor %} ${libraries})
add_dependencies({{ program.name }} runtime)
{%- endfor %}
