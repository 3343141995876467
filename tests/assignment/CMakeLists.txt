add_executable(stiction_assignment_tests
  ../kernels/allocation_count.cpp
  batch_test.cpp
  contacts_test.cpp
  cost_family_test.cpp
  cost_file_test.cpp
  solve_test.cpp)
stiction_configure_test(stiction_assignment_tests)
target_link_libraries(stiction_assignment_tests PRIVATE
  stiction_test_files hwy::hwy GTest::gmock GTest::gtest_main)
if(STICTION_PROGRAMS)
  target_sources(stiction_assignment_tests PRIVATE command_test.cpp)
  target_link_libraries(stiction_assignment_tests PRIVATE stiction_test_program)
endif()
if(STICTION_HAS_CUDA)
  target_link_libraries(stiction_assignment_tests PRIVATE CUDA::cudart_static)
endif()

add_test(NAME stiction_assignment_tests COMMAND stiction_assignment_tests --gtest_brief=1)
