# A program of its own, since these tests count allocations.
add_executable(stiction_lp_tests
  ../kernels/allocation_count.cpp
  engine_test.cpp
  memory_test.cpp
  scale_test.cpp
  solver_test.cpp)
stiction_configure_test(stiction_lp_tests)
target_link_libraries(stiction_lp_tests PRIVATE stiction_test_files GTest::gtest_main)

add_test(NAME stiction_lp_tests COMMAND stiction_lp_tests --gtest_brief=1)
