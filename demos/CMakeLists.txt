add_subdirectory(elastic)

# Each example is also a test: it exits with 0 only if its problems were solved.
foreach(name bullet_drop_in dense_friction slip_classifier stacked_boxes table_forces)
  add_executable(${name} ${name}.cpp)
  stiction_configure(${name})
  target_link_libraries(${name} PRIVATE stiction::lcp)
  if(STICTION_TESTS)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
target_link_libraries(bullet_drop_in PRIVATE stiction::scene)
