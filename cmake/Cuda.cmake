# Enables CUDA as STICTION_CUDA asks, and sets STICTION_HAS_CUDA.

set(least_cuda 12.6)  # 12.3 and 12.4 do not compile the barriers of inbox.cuh.

# A driver that is older than the toolkit cannot compile PTX, and any other takes over a minute. So
# each generation gets machine code, and only later ones the last one's PTX.
set(default_architectures 75-real 80-real 90)
set(architectures_from_12_8 75-real 80-real 90-real 100-real 120)

# Leaves our directories the architectures that the user chose and that we run on, or our default.
function(stiction_choose_architectures)
  set(chosen "${CMAKE_CUDA_ARCHITECTURES}")
  if(chosen STREQUAL "${STICTION_NVCC_ARCHITECTURES}")
    set(chosen "")
  endif()
  list(FILTER chosen EXCLUDE REGEX "^([1-6][0-9]|7[0-4])(-|$)")
  if(chosen STREQUAL "")
    set(chosen ${default_architectures})
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
      set(chosen ${architectures_from_12_8})
    endif()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} PARENT_SCOPE)
endfunction()

set(STICTION_HAS_CUDA OFF)
if(STICTION_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  if(PROJECT_IS_TOP_LEVEL)  # NVIDIA's installer does not put nvcc on PATH.
    set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  endif()
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(STICTION_HAS_CUDA ON)
  endif()
elseif(STICTION_CUDA)
  set(STICTION_HAS_CUDA ON)
endif()

if(STICTION_HAS_CUDA)
  if(DEFINED CMAKE_CUDA_ARCHITECTURES)
    enable_language(CUDA)
  elseif(DEFINED ENV{CUDAARCHS} OR PROJECT_IS_TOP_LEVEL)
    set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")  # CMake itself reads it only in a new build.
    # The default needs the toolkit's version, which is not known yet.
    set(asked "${CMAKE_CUDA_ARCHITECTURES}")
    stiction_choose_architectures()
    enable_language(CUDA)
    set(CMAKE_CUDA_ARCHITECTURES "${asked}")
  else()
    # This caches nvcc's default, which a parent that enables CUDA after us relies on.
    enable_language(CUDA)
    set(STICTION_NVCC_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "Nobody's choice")
  endif()

  if(STICTION_CUDA STREQUAL "AUTO" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS least_cuda)
    message(WARNING "CUDA ${CMAKE_CUDA_COMPILER_VERSION} is older than ${least_cuda}, so stiction "
      "is built for the CPU alone. STICTION_CUDA=OFF does that without this warning.")
    set(STICTION_HAS_CUDA OFF)
  else()
    find_package(CUDAToolkit ${least_cuda} REQUIRED)
    stiction_choose_architectures()
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  endif()
endif()

message(STATUS "stiction: CUDA back end ${STICTION_HAS_CUDA}")
