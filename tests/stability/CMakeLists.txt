add_executable(stiction_stability_tests
  masonry_test.cpp
  world_test.cpp)
stiction_configure_test(stiction_stability_tests)
target_link_libraries(stiction_stability_tests PRIVATE
  stiction::scene GTest::gmock GTest::gtest_main)

if(STICTION_PROGRAMS)
  target_sources(stiction_stability_tests PRIVATE command_test.cpp)
  target_link_libraries(stiction_stability_tests PRIVATE stiction_test_program)
endif()

add_test(NAME stiction_stability_tests COMMAND stiction_stability_tests --gtest_brief=1)
