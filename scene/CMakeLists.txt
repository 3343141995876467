find_package(fmt REQUIRED)

stiction_add_library(scene
  src/scene.cpp)
target_link_libraries(stiction_scene PUBLIC stiction::lcp stiction::bullet PRIVATE fmt::fmt)
