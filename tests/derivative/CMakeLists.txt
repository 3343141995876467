add_executable(stiction_derivative_tests
  degenerate_test.cpp
  difference_test.cpp
  fclib_test.cpp
  input_test.cpp)
stiction_configure_test(stiction_derivative_tests)
target_link_libraries(stiction_derivative_tests PRIVATE
  stiction::lcp stiction_test_files GTest::gtest_main)
if(STICTION_HAS_CUDA)
  target_sources(stiction_derivative_tests PRIVATE stream_test.cpp)
  target_link_libraries(stiction_derivative_tests PRIVATE CUDA::cudart_static)
endif()

add_test(NAME stiction_derivative_tests COMMAND stiction_derivative_tests --gtest_brief=1)
