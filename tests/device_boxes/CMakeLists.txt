add_executable(stiction_device_boxes_tests
  broad_phase_test.cpp
  dynamics_test.cpp
  narrow_phase_test.cpp
  world_test.cpp)
stiction_configure_test(stiction_device_boxes_tests)
target_include_directories(stiction_device_boxes_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/demos/device_boxes/src)
target_link_libraries(stiction_device_boxes_tests PRIVATE stiction_device_boxes GTest::gtest_main)

add_test(NAME stiction_device_boxes_tests COMMAND stiction_device_boxes_tests --gtest_brief=1)
