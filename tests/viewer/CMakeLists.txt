add_executable(stiction_viewer_tests
  ../kernels/allocation_count.cpp
  program_test.cpp
  render_test.cpp
  stage_test.cpp
  window_test.cpp)
stiction_configure_test(stiction_viewer_tests)
target_compile_definitions(stiction_viewer_tests PRIVATE
  STICTION_BUILT_VIEWER="$<TARGET_FILE:stiction_viewer>"
  STICTION_FUZZ_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")
target_link_libraries(stiction_viewer_tests PRIVATE
  stiction_viewer_parts stiction_test_program GTest::gtest_main)
add_dependencies(stiction_viewer_tests stiction_viewer)

add_test(NAME stiction_viewer_tests COMMAND stiction_viewer_tests --gtest_brief=1)
