find_package(GTest REQUIRED)

add_executable(stiction_tests
  lcp/analytic_test.cpp
  lcp/bad_input_test.cpp
  lcp/body_assembly_test.cpp
  lcp/body_bad_input_test.cpp
  lcp/body_link_test.cpp
  lcp/body_physics_test.cpp
  lcp/body_solve_test.cpp
  lcp/certificate_test.cpp
  lcp/dense_batch_test.cpp
  lcp/enqueue_test.cpp
  lcp/exact_test.cpp
  lcp/gradient_test.cpp
  lcp/island_test.cpp
  lcp/joint_batch_test.cpp
  lcp/joint_derivative_scale_test.cpp
  lcp/joint_derivative_stack_test.cpp
  lcp/joint_derivative_test.cpp
  lcp/joint_space_test.cpp
  lcp/ladder_test.cpp
  lcp/measure_test.cpp
  lcp/methods_test.cpp
  lcp/pivoting_test.cpp
  lcp/promises_test.cpp
  lcp/sparse_test.cpp
  lcp/stopping_test.cpp
  lcp/zero_row_test.cpp
  step/bad_input_test.cpp
  step/contact_test.cpp
  step/determinism_test.cpp
  step/joint_batch_step_test.cpp
  step/joint_step_test.cpp
  step/queued_step_test.cpp
  step/report_test.cpp
  step/row_test.cpp
  step/squeeze_test.cpp
  step/structure_test.cpp)
stiction_configure_test(stiction_tests)
target_link_libraries(stiction_tests PRIVATE
  stiction::step Eigen3::Eigen GTest::gmock GTest::gtest_main)

if(STICTION_HAS_CUDA)
  target_sources(stiction_tests PRIVATE lcp/body_gpu_test.cpp lcp/dense_gpu_test.cpp
    lcp/joint_gpu_test.cpp lcp/sparse_gpu_test.cpp step/gpu_test.cpp)
  target_link_libraries(stiction_tests PRIVATE CUDA::cudart_static)
endif()

# One process for all of them, since each would otherwise start its own CUDA context.
add_test(NAME stiction_tests COMMAND stiction_tests --gtest_brief=1)

add_subdirectory(cholesky)
add_subdirectory(kernels)
if(NOT STICTION_HAS_IO)
  message(STATUS "stiction: without the tests that need stiction::io")
  return()
endif()

# The tests of file formats make their own HDF5 and gzip fixtures.
add_library(stiction_test_files STATIC support/files.cpp)
stiction_configure_test(stiction_test_files)
target_include_directories(stiction_test_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stiction_test_files PUBLIC stiction::io GTest::gmock PRIVATE ZLIB::ZLIB)
target_sources(stiction_tests PRIVATE
  io/dense_test.cpp
  io/fclib_refusal_test.cpp
  io/fclib_test.cpp
  io/matrix_market_test.cpp
  io/output_test.cpp
  io/siconos_lcp_test.cpp
  io/sparse_file_test.cpp
  io/text_test.cpp
  support/fclib_fixture.cpp)
if(UNIX)  # These fork, limit a process, or make links and pipes.
  target_sources(stiction_tests PRIVATE
    io/fork_test.cpp io/limits_test.cpp io/posix_output_test.cpp lcp/memory_limit_test.cpp)
endif()
set_property(SOURCE io/dense_test.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lcp/src)
target_compile_definitions(stiction_tests PRIVATE STICTION_HAS_LZF=$<BOOL:${STICTION_HAS_LZF}>)
target_link_libraries(stiction_tests PRIVATE stiction_test_files HDF5::HDF5 ZLIB::ZLIB)

if(STICTION_PROGRAMS)
  find_package(nlohmann_json REQUIRED)
  add_library(stiction_test_program STATIC support/program.cpp)
  stiction_configure_test(stiction_test_program)
  target_compile_definitions(stiction_test_program PRIVATE
    STICTION_BUILT_PROGRAM="$<TARGET_FILE:stiction_cli>")
  target_link_libraries(stiction_test_program
    PUBLIC stiction_test_files nlohmann_json::nlohmann_json)
  add_dependencies(stiction_test_program stiction_cli)

  target_sources(stiction_tests PRIVATE
    bench/robots_test.cpp
    cli/bench_cholesky_test.cpp
    cli/bench_test.cpp
    cli/out_of_memory_test.cpp
    cli/real_data_test.cpp
    cli/simulate_test.cpp
    cli/solve_test.cpp
    cli/terminal_test.cpp
    cli/usage_test.cpp)
  target_link_libraries(stiction_tests PRIVATE stiction_bench_robots stiction_test_program)
endif()

add_subdirectory(assignment)
add_subdirectory(derivative)
add_subdirectory(lp)
add_subdirectory(mps)
add_subdirectory(qp)
if(UNIX)
  add_subdirectory(endurance)
  add_subdirectory(fuzz)
  add_subdirectory(package)
endif()
if(STICTION_HAS_CUDA)
  add_subdirectory(device)
endif()
if(STICTION_PROGRAMS)
  add_subdirectory(many)
endif()
if(TARGET stiction::mujoco)
  add_subdirectory(mujoco)
endif()
if(STICTION_PYTHON)
  add_subdirectory(python)
endif()
if(TARGET stiction::scene)
  add_subdirectory(scene)
  add_subdirectory(stability)
endif()
if(STICTION_PROGRAMS)
  add_subdirectory(device_boxes)
  add_subdirectory(elastic)
endif()
if(TARGET stiction_viewer)
  add_subdirectory(viewer)
endif()
