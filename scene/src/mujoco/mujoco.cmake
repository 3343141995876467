stiction_add_library(mujoco
  src/mujoco/engine.cpp
  src/mujoco/lookahead.cpp
  src/mujoco/mass.cpp
  src/mujoco/memory.cpp
  src/mujoco/near_miss.cpp
  src/mujoco/pipeline.cpp
  src/mujoco/rows.cpp
  src/mujoco/stepper.cpp)
target_link_libraries(stiction_mujoco PUBLIC stiction::step mujoco::mujoco)
target_include_directories(stiction_mujoco PRIVATE ${shared_sources})
target_compile_options(stiction_mujoco PRIVATE -fno-math-errno)
