set(solver_sources
  bullet_mlcp.cpp
  bullet_solver.cpp
  excerpt.cpp
  hard_islands.cpp
  joints.cpp
  layout.cpp
  loads.cpp
  manifold.cpp
  multibodies.cpp
  roster.cpp
  solvers.cpp
  step.cpp
  step_output.cpp)
list(TRANSFORM solver_sources PREPEND src/solver/)
target_sources(stiction_scene PRIVATE ${solver_sources})
stiction_use_openmp(stiction_scene)
# A square root that may set errno puts a branch and a call into every contact's set-up.
target_compile_options(stiction_scene PRIVATE -fno-math-errno)
