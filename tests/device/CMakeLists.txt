# The code that chooses a card, linked with a model of CUDA in place of the real one.
set(kernels ${PROJECT_SOURCE_DIR}/kernels)
add_executable(stiction_device_model_tests
  ${kernels}/src/cuda/card_limits.cpp
  ${kernels}/src/cuda/context.cpp
  ${kernels}/src/cuda/probe.cpp
  ${kernels}/src/cuda/runtime.cpp
  ${kernels}/src/device.cpp
  ${kernels}/src/platform.cpp
  cuda_model.cpp
  model_test.cpp)
stiction_configure_test(stiction_device_model_tests)
target_include_directories(stiction_device_model_tests PRIVATE ${kernels}/include ${kernels}/src)
target_include_directories(stiction_device_model_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(stiction_device_model_tests PRIVATE STICTION_VERSION="")
target_link_libraries(stiction_device_model_tests PRIVATE GTest::gmock GTest::gtest_main)
add_test(NAME stiction_device_model_tests COMMAND stiction_device_model_tests --gtest_brief=1)

add_executable(stiction_device_gpu_tests gpu_test.cpp)
stiction_configure_test(stiction_device_gpu_tests)
target_include_directories(stiction_device_gpu_tests PRIVATE ${kernels}/src)
target_link_libraries(stiction_device_gpu_tests PRIVATE
  stiction::lcp CUDA::cudart_static GTest::gmock GTest::gtest_main)
add_test(NAME stiction_device_gpu_tests COMMAND stiction_device_gpu_tests --gtest_brief=1)
# It fills the card's memory.
set_property(TEST stiction_device_gpu_tests PROPERTY RUN_SERIAL ON)
