find_package(GTest REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(stiction_tests
  lcp/analytic_test.cpp)
stiction_configure(stiction_tests)
target_include_directories(stiction_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stiction_tests PRIVATE
  stiction::lcp Eigen3::Eigen GTest::gmock GTest::gtest_main)
# Tests spend their time in the libraries, and compile in half the time like this.
target_compile_options(stiction_tests PRIVATE $<$<CONFIG:Release>:-O1>)

# One process for all of them, since each would otherwise start its own CUDA context.
add_test(NAME stiction_tests COMMAND stiction_tests --gtest_brief=1)
