stiction_add_library(step
  src/joint_step/batch_step.cpp
  src/joint_step/joint_step.cpp
  src/joint_step/stepper.cpp
  src/step/budget.cpp
  src/step/correction.cpp
  src/step/energy.cpp
  src/step/factoriser.cpp
  src/step/input_check.cpp
  src/step/island_arrays.cpp
  src/step/island_builder.cpp
  src/step/joint_geometry.cpp
  src/step/kept_factors.cpp
  src/step/laws.cpp
  src/step/measure.cpp
  src/step/memory.cpp
  src/step/output.cpp
  src/step/primal_solver.cpp
  src/step/projection.cpp
  src/step/queued/kept_state.cpp
  src/step/queued/queued_step.cpp
  src/step/scheduler.cpp
  src/step/stepper.cpp
  src/step/survey.cpp
  src/step/sweeps.cpp
  src/step/yield.cpp)
target_link_libraries(stiction_step PUBLIC stiction::lcp)
# It shares the teams and the maths of the kernels, and the factorisations of the solvers.
set(shared_sources ${PROJECT_SOURCE_DIR}/kernels/src ${PROJECT_SOURCE_DIR}/lcp/src)
target_include_directories(stiction_step PRIVATE ${shared_sources})
if(STICTION_HAS_CUDA)
  target_sources(stiction_step PRIVATE src/step/queued/launch.cu)
  target_compile_definitions(stiction_step PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:_CG_LIMIT_INCLUDED_DEPENDENCIES>)
endif()

if(STICTION_HAS_MUJOCO)
  include(src/mujoco/mujoco.cmake)
endif()

if(NOT STICTION_HAS_BULLET)
  return()
endif()

# These make scenes and problems, and take no part in a step.
add_library(stiction_scene_setup OBJECT
  src/built_in/catalogue.cpp
  src/built_in/mechanisms.cpp
  src/built_in/stacks.cpp
  src/built_in/transport.cpp
  src/energy.cpp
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
stiction_configure(stiction_scene_setup)
stiction_optimise_lightly(stiction_scene_setup)
stiction_share_unit(stiction_scene_setup setup src src/built_in src/import src/stability)
set_target_properties(stiction_scene_setup PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(stiction_scene_setup PRIVATE include src ${shared_sources})
target_link_libraries(stiction_scene_setup PRIVATE stiction::step stiction::bullet fmt::fmt)

stiction_add_library(scene
  $<TARGET_OBJECTS:stiction_scene_setup>
  src/bullet/body_table.cpp
  src/bullet/bullet_mlcp.cpp
  src/bullet/bullet_solver.cpp
  src/bullet/dropped_arm.cpp
  src/bullet/groups.cpp
  src/bullet/joints.cpp
  src/bullet/manifold.cpp
  src/bullet/multibodies.cpp
  src/bullet/step.cpp
  src/bullet/step_output.cpp
  src/bullet/touching_boxes.cpp)
target_link_libraries(stiction_scene PUBLIC stiction::step stiction::bullet PRIVATE fmt::fmt)
target_include_directories(stiction_scene PRIVATE ${shared_sources})
