add_subdirectory(device_boxes)
add_subdirectory(elastic)

set(examples bullet_drop_in dense_friction dense_lcp device_batch fit_friction joint_batch
  joint_space linear_program slip_classifier stacked_boxes table_forces)
foreach(name IN LISTS examples)
  add_executable(${name} ${name}.cpp)
  stiction_configure(${name})
  target_link_libraries(${name} PRIVATE stiction::lcp)
  if(STICTION_TESTS)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
      -DPROGRAM=$<TARGET_FILE:${name}> -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp
      -P ${PROJECT_SOURCE_DIR}/tests/demos/check_output.cmake)
  endif()
endforeach()
target_link_libraries(bullet_drop_in PRIVATE stiction::scene)
target_link_libraries(stacked_boxes PRIVATE stiction::step)

if(STICTION_TESTS)
  add_test(NAME quoted_examples COMMAND ${CMAKE_COMMAND}
    -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/tests/demos/check_quotes.cmake)
endif()
