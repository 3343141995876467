# Python's tests have the physics. These count allocations, and run under the sanitizers too.
add_executable(stiction_mujoco_tests ../kernels/allocation_count.cpp stepper_test.cpp)
stiction_configure_test(stiction_mujoco_tests)
target_link_libraries(stiction_mujoco_tests PRIVATE stiction::mujoco GTest::gmock GTest::gtest_main)

add_test(NAME stiction_mujoco_tests COMMAND stiction_mujoco_tests --gtest_brief=1)
