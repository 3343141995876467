find_package(hwy 1.0 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

stiction_add_library(kernels
  src/device.cpp
  src/dispatch.cpp
  src/memory.cpp
  src/result.cpp
  src/cpu/dense_sweeper.cpp
  src/cpu/runtime.cpp)
target_compile_definitions(stiction_kernels PRIVATE STICTION_VERSION="${PROJECT_VERSION}")
target_link_libraries(stiction_kernels PRIVATE hwy::hwy OpenMP::OpenMP_CXX)

if(STICTION_HAS_CUDA)
  target_sources(stiction_kernels PRIVATE
    src/cuda/dense_check.cu
    src/cuda/dense_pipeline.cu
    src/cuda/dense_stepwise.cu
    src/cuda/dense_sweeper.cpp
    src/cuda/runtime.cpp)
  target_link_libraries(stiction_kernels PRIVATE CUDA::cudart_static)
else()
  target_sources(stiction_kernels PRIVATE src/cuda/absent.cpp)
endif()
