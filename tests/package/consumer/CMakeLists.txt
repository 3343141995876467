# A user's project. It fetches stiction from URL, or else finds VERSION of it with the PARTS.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(URL)
  include(fetch.cmake)
else()
  separate_arguments(PARTS)
  find_package(stiction ${VERSION} REQUIRED ${PARTS})
  find_package(stiction REQUIRED)  # As a second dependency of the user's would.
endif()

add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE stiction::lcp)
target_link_options(plugin PRIVATE LINKER:--no-undefined)
add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE plugin)

add_library(step_plugin SHARED step.cpp)
target_link_libraries(step_plugin PRIVATE stiction::step)
target_link_options(step_plugin PRIVATE LINKER:--no-undefined)
add_executable(step solve.cpp)
target_link_libraries(step PRIVATE step_plugin)

if(scene IN_LIST PARTS)
  add_library(read_and_simulate_plugin SHARED read_and_simulate.cpp)
  target_link_libraries(read_and_simulate_plugin PRIVATE stiction::io stiction::scene)
  target_link_options(read_and_simulate_plugin PRIVATE LINKER:--no-undefined)
  add_executable(read_and_simulate solve.cpp)
  target_link_libraries(read_and_simulate PRIVATE read_and_simulate_plugin)

  # Each installed header is a translation unit.
  get_target_property(include_dirs stiction::lcp INTERFACE_INCLUDE_DIRECTORIES)
  list(GET include_dirs 0 include_dir)
  file(GLOB_RECURSE headers ${include_dir}/stiction/*.hpp)
  list(FILTER headers EXCLUDE REGEX "/stiction/mujoco/[^/]*$")  # It needs MuJoCo's own.
  add_library(headers OBJECT)
  target_link_libraries(headers PRIVATE stiction::scene)
  foreach(header IN LISTS headers)
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${include_dir})
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
  endforeach()
endif()
