find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(stiction_bench STATIC
  assembled.cpp
  assignment.cpp
  body_scene.cpp
  bullet.cpp
  bullet_step.cpp
  cholesky.cpp
  cholesky_eigen.cpp
  contact_matching.cpp
  cpu_limits.cpp
  dense.cpp
  dense_problem.cpp
  fclib.cpp
  fclib_steps.cpp
  lp/reading.cpp
  lp/suite.cpp
  siconos.cpp
  siconos_run.cpp
  sparse.cpp)
stiction_configure(stiction_bench)
target_include_directories(stiction_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stiction_bench PUBLIC stiction::lcp PRIVATE stiction::scene OpenMP::OpenMP_CXX)

target_link_libraries(stiction_bench PRIVATE stiction::io Eigen3::Eigen ${CMAKE_DL_LIBS})

# Siconos is a peer where it is installed. Its own CMake package needs more than its numerics.
find_path(SICONOS_INCLUDE_DIR siconos/numerics/NonSmoothDrivers.h)
find_library(SICONOS_LIBRARY siconos_numerics)
if(SICONOS_INCLUDE_DIR AND SICONOS_LIBRARY)
  target_include_directories(stiction_bench SYSTEM PRIVATE
    ${SICONOS_INCLUDE_DIR}/siconos ${SICONOS_INCLUDE_DIR}/siconos/numerics)
  set_property(SOURCE siconos.cpp
    PROPERTY COMPILE_DEFINITIONS STICTION_SICONOS_LIBRARY="${SICONOS_LIBRARY}")
endif()

if(STICTION_HAS_CUDA)
  target_sources(stiction_bench PRIVATE cholesky_cusolver.cpp cuda_limits.cu lp/cusparse_pdhg.cu)
  target_link_libraries(stiction_bench PRIVATE CUDA::cudart_static)
endif()
