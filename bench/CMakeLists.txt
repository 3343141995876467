find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(stiction_bench STATIC
  assembled.cpp
  body_scene.cpp
  bullet.cpp
  bullet_step.cpp
  cpu_limits.cpp
  dense.cpp
  dense_problem.cpp
  sparse.cpp)
stiction_configure(stiction_bench)
target_include_directories(stiction_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stiction_bench PUBLIC stiction::lcp PRIVATE stiction::scene OpenMP::OpenMP_CXX)

if(STICTION_HAS_CUDA)
  target_sources(stiction_bench PRIVATE cuda_limits.cu)
  target_compile_definitions(stiction_bench PRIVATE
    STICTION_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(stiction_bench PRIVATE ${CMAKE_DL_LIBS})
endif()
