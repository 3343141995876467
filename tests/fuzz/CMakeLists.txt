set(targets bullet costs fclib matrix_market mps siconos text)
set(sources contact_checks.cpp costs.cpp fclib.cpp harness.cpp lcp.cpp mps.cpp text.cpp)
if(TARGET stiction::scene)
  list(APPEND sources bullet.cpp)
endif()

if(STICTION_FUZZ)
  include(fuzzers.cmake)
  return()
endif()

# Any compiler can give the kept inputs to the same targets.
add_executable(stiction_fuzz_tests ${sources} replay_test.cpp)
stiction_configure_test(stiction_fuzz_tests)
target_include_directories(stiction_fuzz_tests PRIVATE ${PROJECT_SOURCE_DIR}/lcp/src)
target_compile_definitions(stiction_fuzz_tests PRIVATE
  STICTION_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(stiction_fuzz_tests PRIVATE
  stiction_test_files fmt::fmt HDF5::HDF5 ZLIB::ZLIB GTest::gtest_main)
if(TARGET stiction::scene)
  target_compile_definitions(stiction_fuzz_tests PRIVATE STICTION_HAS_SCENE)
  target_link_libraries(stiction_fuzz_tests PRIVATE stiction::scene)
endif()

add_test(NAME stiction_fuzz_tests COMMAND stiction_fuzz_tests --gtest_brief=1)
