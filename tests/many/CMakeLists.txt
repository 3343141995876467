add_executable(stiction_many_tests
  ${PROJECT_SOURCE_DIR}/cli/solve/ranks/share.cpp
  out_dir_test.cpp
  ranks_test.cpp
  share_test.cpp)
stiction_configure_test(stiction_many_tests)
target_include_directories(stiction_many_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(stiction_many_tests PRIVATE
  STICTION_FIRST_OUT_DIR="${CMAKE_CURRENT_SOURCE_DIR}/version-1"
  STICTION_MPIRUN="$<$<TARGET_EXISTS:stiction_mpi>:${MPIEXEC_EXECUTABLE}>")
target_link_libraries(stiction_many_tests PRIVATE stiction_test_program GTest::gtest_main)

add_test(NAME stiction_many_tests COMMAND stiction_many_tests --gtest_brief=1)
