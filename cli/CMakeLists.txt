find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_path(STICTION_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(STICTION_XXHASH_LIBRARY xxhash REQUIRED)

set(sources
  assign/assign.cpp
  assign/command.cpp
  assign/report.cpp
  bench/command.cpp
  common/arguments.cpp
  common/check_output.cpp
  common/json_line.cpp
  common/messages.cpp
  common/out_of_memory.cpp
  common/outcome.cpp
  common/progress_line.cpp
  common/signals.cpp
  info/command.cpp
  main.cpp
  simulate/command.cpp
  simulate/simulate.cpp
  solve/checked_solve.cpp
  solve/command.cpp
  solve/digest.cpp
  solve/file_solver.cpp
  solve/out_dir.cpp
  solve/outcome_json.cpp
  solve/ranks/dealer.cpp
  solve/ranks/launch.cpp
  solve/ranks/share.cpp
  solve/ranks/solve_on_ranks.cpp
  solve/report.cpp
  solve/solve.cpp
  solve/solve_contacts.cpp
  solve/solve_paths.cpp
  solve/solve_program.cpp
  stability/command.cpp
  stability/stability.cpp)
add_executable(stiction_cli ${sources})
# A unit for each folder would compile CLI11 and the JSON library several times over.
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP UnifiedSource_cli)
stiction_configure(stiction_cli)
# It only parses and prints, so it takes the level that compiles fastest.
target_compile_options(stiction_cli PRIVATE $<$<CONFIG:Release>:-Og>)
set_target_properties(stiction_cli PROPERTIES OUTPUT_NAME stiction)
target_include_directories(stiction_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(stiction_cli SYSTEM PRIVATE ${STICTION_XXHASH_INCLUDE_DIR})
target_link_libraries(stiction_cli PRIVATE
  stiction::io stiction_bench stiction_frontend
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  ${STICTION_XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
stiction_use_openmp(stiction_cli)

if(STICTION_INSTALL)
  install(TARGETS stiction_cli)
endif()

include(solve/ranks/mpi.cmake)
