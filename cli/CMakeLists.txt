find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_path(STICTION_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(STICTION_XXHASH_LIBRARY xxhash REQUIRED)

# A scene with its solver, which the viewer runs too.
add_library(stiction_simulation STATIC simulation.cpp simulation_options.cpp)
stiction_configure(stiction_simulation)
target_include_directories(stiction_simulation PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(stiction_simulation PUBLIC stiction::scene fmt::fmt)

add_executable(stiction_cli
  assign.cpp
  assign_command.cpp
  assign_report.cpp
  bench_command.cpp
  check_output.cpp
  checked_solve.cpp
  digest.cpp
  file_solver.cpp
  info_command.cpp
  json_line.cpp
  main.cpp
  messages.cpp
  out_dir.cpp
  out_of_memory.cpp
  outcome.cpp
  outcome_json.cpp
  progress_line.cpp
  ranks/dealer.cpp
  ranks/launch.cpp
  ranks/share.cpp
  ranks/solve_on_ranks.cpp
  report.cpp
  scene_commands.cpp
  signals.cpp
  simulate.cpp
  solve.cpp
  solve_command.cpp
  solve_contacts.cpp
  solve_paths.cpp
  solve_program.cpp
  stability.cpp)
stiction_configure(stiction_cli)
set_target_properties(stiction_cli PROPERTIES OUTPUT_NAME stiction)
target_include_directories(stiction_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(stiction_cli SYSTEM PRIVATE ${STICTION_XXHASH_INCLUDE_DIR})
target_link_libraries(stiction_cli PRIVATE
  stiction::io stiction_bench stiction_simulation
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  ${STICTION_XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
stiction_use_openmp(stiction_cli)

if(STICTION_INSTALL)
  install(TARGETS stiction_cli)
endif()

include(ranks/mpi.cmake)
