cmake_minimum_required(VERSION 3.25)
project(stiction VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A contact solver with exact Coulomb friction, for GPUs and CPU vector units")

set(STICTION_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set_property(CACHE STICTION_CUDA PROPERTY STRINGS AUTO ON OFF)
option(STICTION_PROGRAMS "Build the command line and the examples" ${PROJECT_IS_TOP_LEVEL})
option(STICTION_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STICTION_WERROR "Treat warnings as errors" OFF)
option(STICTION_SANITIZE "Build host code with ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)

add_subdirectory(kernels)
add_subdirectory(lcp)

if(STICTION_TESTS)
  enable_testing()
endif()

if(STICTION_PROGRAMS)
  add_subdirectory(bench)
  add_subdirectory(cli)
  add_subdirectory(demos)
endif()

if(STICTION_TESTS)
  add_subdirectory(tests)
endif()
