find_package(OpenMP REQUIRED COMPONENTS CXX)

# These are themselves timed, so they are optimised as the libraries are.
add_library(stiction_bench_peers STATIC cholesky_eigen.cpp cpu_limits.cpp factorisation_eigen.cpp)
stiction_configure(stiction_bench_peers)
target_include_directories(stiction_bench_peers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(stiction_bench_peers PRIVATE stiction::kernels Eigen3::Eigen OpenMP::OpenMP_CXX)

# The robots take millions of steps to make a batch, so they are optimised too.
add_library(stiction_bench_robots STATIC
  robots/collision.cpp
  robots/episode.cpp
  robots/hand.cpp
  robots/humanoid.cpp
  robots/npz.cpp
  robots/recorded.cpp
  robots/sample.cpp
  robots/step.cpp
  robots/tree.cpp)
stiction_configure(stiction_bench_robots)
target_include_directories(stiction_bench_robots PUBLIC ${PROJECT_SOURCE_DIR}
  PRIVATE ${PROJECT_SOURCE_DIR}/kernels/src)
target_link_libraries(stiction_bench_robots PUBLIC stiction::step Eigen3::Eigen
  PRIVATE fmt::fmt OpenMP::OpenMP_CXX ZLIB::ZLIB)

add_library(stiction_bench STATIC
  assembled.cpp
  assignment.cpp
  body_scene.cpp
  bullet.cpp
  bullet_step.cpp
  cholesky.cpp
  contact_matching.cpp
  dense.cpp
  dense_problem.cpp
  device_boxes.cpp
  factorisation.cpp
  fclib.cpp
  fclib_steps.cpp
  loop.cpp
  lp/reading.cpp
  lp/suite.cpp
  robots/link_batch.cpp
  robots/suite.cpp
  siconos.cpp
  siconos_run.cpp
  sparse.cpp
  tight.cpp)
stiction_configure(stiction_bench)
stiction_optimise_lightly(stiction_bench)
target_include_directories(stiction_bench PUBLIC ${PROJECT_SOURCE_DIR}
  PRIVATE ${PROJECT_SOURCE_DIR}/kernels/src)
target_link_libraries(stiction_bench PUBLIC stiction::lcp
  PRIVATE stiction_bench_peers stiction_bench_robots stiction_device_boxes stiction_frontend
    stiction::io stiction::scene OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# The suites share most of their headers, so they make one unit.
set_source_files_properties(lp/reading.cpp lp/suite.cpp robots/link_batch.cpp robots/suite.cpp
  PROPERTIES UNITY_GROUP UnifiedSource_bench)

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
