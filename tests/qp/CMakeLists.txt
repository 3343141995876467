add_executable(stiction_qp_tests
  certificate_test.cpp
  fit_test.cpp
  input_test.cpp
  interruption_test.cpp
  scale_test.cpp
  solver_test.cpp)
stiction_configure_test(stiction_qp_tests)
target_link_libraries(stiction_qp_tests PRIVATE stiction_test_files Eigen3::Eigen GTest::gtest_main)

add_test(NAME stiction_qp_tests COMMAND stiction_qp_tests --gtest_brief=1)
