find_package(fmt REQUIRED)

stiction_add_library(scene
  src/built_in/catalogue.cpp
  src/built_in/mechanisms.cpp
  src/built_in/stacks.cpp
  src/import/bullet_file.cpp
  src/import/dna.cpp
  src/import/import.cpp
  src/import/joints.cpp
  src/import/shapes.cpp
  src/link_coupling.cpp
  src/scene.cpp
  src/step_problem.cpp)
target_link_libraries(stiction_scene PUBLIC stiction::lcp stiction::bullet PRIVATE fmt::fmt)

include(src/solver/solver.cmake)
