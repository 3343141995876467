# Each example is also a test: it exits with 0 only if its problems were solved.
foreach(name dense_friction stacked_boxes)
  add_executable(${name} ${name}.cpp)
  stiction_configure(${name})
  target_link_libraries(${name} PRIVATE stiction::lcp)
  if(STICTION_TESTS)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
