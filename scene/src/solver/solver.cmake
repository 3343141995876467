set(solver_sources
  bullet_mlcp.cpp
  bullet_solver.cpp
  energy_guard.cpp
  excerpt.cpp
  groups.cpp
  hard_islands.cpp
  joints.cpp
  layout.cpp
  loads.cpp
  manifold.cpp
  multibodies.cpp
  position_correction.cpp
  roster.cpp
  solvers.cpp
  squeeze.cpp
  step.cpp
  step_output.cpp)
list(TRANSFORM solver_sources PREPEND src/solver/)
target_sources(stiction_scene PRIVATE ${solver_sources})
# It shares the teams of the kernels, and the policy of `auto`.
target_include_directories(stiction_scene PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/src ${PROJECT_SOURCE_DIR}/lcp/src)
# A square root that may set errno puts a branch and a call into every contact's set-up.
target_compile_options(stiction_scene PRIVATE -fno-math-errno)
