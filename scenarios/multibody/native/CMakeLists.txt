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

pybind11_add_module(_chrono_collect_native NO_EXTRAS module.cpp direct_solver.cpp sparse_ldlt.cpp stepper.cpp)
target_compile_features(_chrono_collect_native PRIVATE cxx_std_17)
target_link_libraries(_chrono_collect_native PRIVATE Chrono::Chrono_core)
set_target_properties(_chrono_collect_native PROPERTIES INSTALL_RPATH "${python_prefix}/lib" UNITY_BUILD ON)
install(TARGETS _chrono_collect_native DESTINATION .)
