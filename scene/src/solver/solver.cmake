set(solver_sources
  body_table.cpp
  bullet_mlcp.cpp
  bullet_solver.cpp
  energy_guard.cpp
  groups.cpp
  hard_islands.cpp
  island_layout.cpp
  joints.cpp
  manifold.cpp
  multibodies.cpp
  position_correction.cpp
  solvers.cpp
  squeeze.cpp
  step.cpp
  step_output.cpp
  sub_problem.cpp
  warm_start_cache.cpp)
list(TRANSFORM solver_sources PREPEND src/solver/)
target_sources(stiction_scene PRIVATE ${solver_sources})
# It shares the teams of the kernels, and the policy of `auto`.
target_include_directories(stiction_scene PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/src ${PROJECT_SOURCE_DIR}/lcp/src)
# A square root that may set errno puts a branch and a call into every contact's set-up.
target_compile_options(stiction_scene PRIVATE -fno-math-errno)
