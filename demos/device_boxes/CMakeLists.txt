# An engine that keeps its world on a GPU, and its example. They use only the public API.
add_library(stiction_device_boxes STATIC
  src/collision_detection.cpp
  src/measures.cpp
  src/queue.cpp
  src/wall.cpp
  src/world.cpp)
stiction_configure(stiction_device_boxes)
target_include_directories(stiction_device_boxes PUBLIC include)
target_link_libraries(stiction_device_boxes PUBLIC stiction::step)
if(STICTION_HAS_CUDA)
  target_sources(stiction_device_boxes PRIVATE src/cuda_queue.cu)
  target_link_libraries(stiction_device_boxes PRIVATE CUDA::cudart_static)
endif()

add_executable(device_boxes main.cpp)
stiction_configure(device_boxes)
target_link_libraries(device_boxes PRIVATE stiction_device_boxes)
if(STICTION_TESTS)
  add_test(NAME device_boxes COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:device_boxes> -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/main.cpp
    -P ${PROJECT_SOURCE_DIR}/tests/demos/check_output.cmake)
endif()
