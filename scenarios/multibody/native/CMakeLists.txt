cmake_minimum_required(VERSION 3.18)
project(chrono_collect_native LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The Chrono to link is the one that this Python's PyChrono loads. Its target brings the flags that fix the ABI.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sys; print(sys.base_prefix, end='')"
  OUTPUT_VARIABLE python_prefix)
list(PREPEND CMAKE_PREFIX_PATH "${python_prefix}")
find_package(Chrono 10 CONFIG REQUIRED)

# A Chrono that was built for its own processor hands those flags on, and a cluster has others. Of all that they do,
# only the alignment of Eigen's matrices must agree.
get_target_property(options Chrono::Chrono_core INTERFACE_COMPILE_OPTIONS)
set(processor_flag "-m(arch=|cpu=|tune=|avx|sse|ssse|fma)[^;> ]*")
string(REGEX MATCHALL "${processor_flag}" processor_flags "${options}")
if(processor_flags)
  string(REGEX REPLACE "${processor_flag}" "" options "${options}")
  set_target_properties(Chrono::Chrono_core PROPERTIES INTERFACE_COMPILE_OPTIONS "${options}")
  execute_process(
    COMMAND "${CMAKE_CXX_COMPILER}" ${processor_flags} -dM -E -x c++ /dev/null OUTPUT_VARIABLE macros)
  if(macros MATCHES "__AVX512F__")
    add_compile_definitions(EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=64)
  elseif(macros MATCHES "__AVX__")
    add_compile_definitions(EIGEN_MAX_ALIGN_BYTES=32 EIGEN_MAX_STATIC_ALIGN_BYTES=32)
  endif()
endif()

pybind11_add_module(_chrono_collect_native NO_EXTRAS module.cpp direct_solver.cpp sparse_ldlt.cpp stepper.cpp)
target_compile_features(_chrono_collect_native PRIVATE cxx_std_17)
target_link_libraries(_chrono_collect_native PRIVATE Chrono::Chrono_core)
set_target_properties(_chrono_collect_native PROPERTIES INSTALL_RPATH "${python_prefix}/lib" UNITY_BUILD ON)
install(TARGETS _chrono_collect_native DESTINATION .)
