cmake_minimum_required(VERSION 3.25)
set(parent_version "${CMAKE_PROJECT_VERSION}")
project(stiction VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A contact solver with exact Coulomb friction, for GPUs and CPU vector units")

include(cmake/Options.cmake)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
elseif(parent_version STREQUAL "")
  # project() has lent our version to a parent without one, whose packages would bear it.
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Unity.cmake)
if(STICTION_INSTALL)
  include(cmake/Install.cmake)
endif()

add_subdirectory(kernels)
add_subdirectory(lcp)
add_subdirectory(scene)

if(STICTION_TESTS)
  enable_testing()
endif()

if(STICTION_PROGRAMS)
  add_subdirectory(frontend)
  add_subdirectory(bench)
  add_subdirectory(cli)
  add_subdirectory(demos)
  if(STICTION_VIEWER)
    add_subdirectory(demos/viewer)
  endif()
endif()

if(STICTION_PYTHON)
  add_subdirectory(python)
endif()

if(STICTION_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(STICTION_TESTS)
  add_subdirectory(tests)
endif()

if(STICTION_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
