# Enables CUDA as STICTION_CUDA asks, and sets STICTION_HAS_CUDA.
set(STICTION_HAS_CUDA OFF)

if(STICTION_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(STICTION_HAS_CUDA ON)
  endif()
elseif(STICTION_CUDA)
  set(STICTION_HAS_CUDA ON)
endif()

if(STICTION_HAS_CUDA)
  # Machine code for Hopper, and PTX that the driver compiles for any other card from Turing on.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS})  # CMake itself reads it only in a new build.
  elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.3 REQUIRED)  # The first with atomic loads of 16 bytes.
endif()

message(STATUS "stiction: CUDA back end ${STICTION_HAS_CUDA}")
