# A program of its own, since these tests switch the instruction set and count allocations.
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(stiction_kernel_tests
  allocation_count.cpp
  body_simd_test.cpp
  bulk_copier_test.cpp
  contact_polls_test.cpp
  dense_simd_test.cpp
  device_test.cpp
  dissection_test.cpp
  exact_workspace_test.cpp
  fronts_test.cpp
  momentum_test.cpp
  multilevel_test.cpp
  program_polls_test.cpp
  rigid_block_test.cpp
  sparse_factors_test.cpp
  sparse_simd_test.cpp
  sparse_workspace_test.cpp
  stable_lu_test.cpp
  switch_policy_test.cpp
  team_test.cpp
  vector_test.cpp
  view_test.cpp)
stiction_configure_test(stiction_kernel_tests)
target_include_directories(stiction_kernel_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/src ${PROJECT_SOURCE_DIR}/lcp/src)
# Inlined into the tests, its operator delete would look mismatched.
set_source_files_properties(allocation_count.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Its headers would shadow the names that the tests of factors declare.
set_source_files_properties(switch_policy_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(stiction_kernel_tests PRIVATE
  stiction::lcp Eigen3::Eigen hwy::hwy OpenMP::OpenMP_CXX GTest::gmock GTest::gtest_main)

add_test(NAME stiction_kernel_tests COMMAND stiction_kernel_tests --gtest_brief=1)
