# Every kind of solver, on several threads at once and many times over.
find_package(Threads REQUIRED)

add_executable(stiction_endurance_tests cpu_test.cpp jobs.cpp trials.cpp)
stiction_configure_test(stiction_endurance_tests)
target_link_libraries(stiction_endurance_tests PRIVATE
  stiction::io GTest::gtest_main Threads::Threads)

if(TARGET stiction::scene)
  target_sources(stiction_endurance_tests PRIVATE scene_jobs.cpp threaded_world_test.cpp)
  target_compile_definitions(stiction_endurance_tests PRIVATE STICTION_HAS_SCENE)
  target_link_libraries(stiction_endurance_tests PRIVATE stiction::scene)
endif()

if(STICTION_HAS_CUDA)
  target_sources(stiction_endurance_tests PRIVATE full_card_test.cpp gpu_test.cpp)
  target_link_libraries(stiction_endurance_tests PRIVATE CUDA::cudart_static GTest::gmock)
  target_link_options(stiction_endurance_tests PRIVATE
    LINKER:--wrap=cudaMalloc,--wrap=cudaHostAlloc,--wrap=cudaFree,--wrap=cudaFreeHost)
endif()

add_test(NAME stiction_endurance_tests COMMAND stiction_endurance_tests --gtest_brief=1)
# These fill the card, and read its free memory, which other tests would change.
set_tests_properties(stiction_endurance_tests PROPERTIES RUN_SERIAL ${STICTION_HAS_CUDA})
