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
  src/stability/balance.cpp
  src/stability/joint_rows.cpp
  src/stability/margin.cpp
  src/stability/patch.cpp
  src/stability/piece.cpp
  src/stability/programs.cpp
  src/stability/stability.cpp
  src/stability/structure.cpp
  src/stability/touches.cpp
  src/step_problem.cpp)
target_link_libraries(stiction_scene PUBLIC stiction::lcp stiction::bullet PRIVATE fmt::fmt)

include(src/solver/solver.cmake)
