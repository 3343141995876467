# The physics of the viewer's elastic scene. It needs no display, and only the public API.
add_library(stiction_elastic STATIC
  src/block.cpp
  src/dynamics.cpp
  src/grip.cpp
  src/ground.cpp
  src/meshes.cpp
  src/pad.cpp)
stiction_configure(stiction_elastic)
target_include_directories(stiction_elastic PUBLIC include)
target_link_libraries(stiction_elastic PUBLIC stiction::lcp)
