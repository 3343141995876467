add_executable(stiction_mps_tests
  reader_test.cpp
  refusal_test.cpp)
stiction_configure_test(stiction_mps_tests)
target_compile_definitions(stiction_mps_tests PRIVATE
  STICTION_FORMS="${CMAKE_CURRENT_SOURCE_DIR}/forms")
target_link_libraries(stiction_mps_tests PRIVATE stiction_test_files GTest::gtest_main)

if(STICTION_PROGRAMS)
  target_sources(stiction_mps_tests PRIVATE solve_test.cpp)
  target_link_libraries(stiction_mps_tests PRIVATE stiction_test_program)
endif()

add_test(NAME stiction_mps_tests COMMAND stiction_mps_tests --gtest_brief=1)
