add_executable(stiction_elastic_tests
  block_test.cpp
  pad_test.cpp)
stiction_configure_test(stiction_elastic_tests)
target_include_directories(stiction_elastic_tests PRIVATE ${PROJECT_SOURCE_DIR}/demos/elastic/src)
target_link_libraries(stiction_elastic_tests PRIVATE stiction_elastic GTest::gtest_main)

add_test(NAME stiction_elastic_tests COMMAND stiction_elastic_tests --gtest_brief=1)
