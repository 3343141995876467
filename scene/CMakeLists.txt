find_package(fmt REQUIRED)

stiction_add_library(scene
  src/built_in/catalogue.cpp
  src/built_in/mechanisms.cpp
  src/built_in/stacks.cpp
  src/scene.cpp)
target_link_libraries(stiction_scene PUBLIC stiction::lcp stiction::bullet PRIVATE fmt::fmt)

include(src/solver/solver.cmake)
