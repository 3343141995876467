stiction_add_library(lcp
  src/assignment/assignment_solver.cpp
  src/assignment/contact_matcher.cpp
  src/available_memory.cpp
  src/cholesky/cholesky.cpp
  src/contact/assembly.cpp
  src/contact/body_input.cpp
  src/contact/certificate.cpp
  src/contact/contact_solver.cpp
  src/contact/dense_input.cpp
  src/contact/host_problem.cpp
  src/contact/methods/admm.cpp
  src/contact/methods/pivoting.cpp
  src/contact/methods/system.cpp
  src/contact/sparse_input.cpp
  src/derivative/active_set.cpp
  src/derivative/adjoint_system.cpp
  src/derivative/derivative.cpp
  src/derivative/solved_problem.cpp
  src/driver.cpp
  src/fit/certificate.cpp
  src/fit/fit_solver.cpp
  src/fit/input.cpp
  src/fit/logistic_fit.cpp
  src/fit/newton.cpp
  src/fit/norm_fit.cpp
  src/fit/samples.cpp
  src/fit/separation.cpp
  src/joint_space/as_bodies.cpp
  src/joint_space/batch.cpp
  src/joint_space/batch_derivative.cpp
  src/joint_space/dense_island.cpp
  src/joint_space/problem.cpp
  src/joint_space/solver.cpp
  src/joint_space/whitening.cpp
  src/linear/front.cpp
  src/linear/pivoted_lu.cpp
  src/linear/scalar_factors.cpp
  src/linear/stable_lu.cpp
  src/linear/transpose.cpp
  src/lp/answer.cpp
  src/lp/lp_solver.cpp
  src/lp/pdhg.cpp
  src/lp/presolve.cpp
  src/lp/scaling.cpp
  src/lp/strategy.cpp
  src/policy/hard_islands.cpp
  src/policy/island_turns.cpp
  src/policy/placement.cpp
  src/policy/strategy.cpp
  src/policy/switch_policy.cpp
  src/program/certificate.cpp
  src/program/curtis_reid.cpp
  src/program/given_program.cpp
  src/program/input.cpp
  src/program/least_sizes.cpp
  src/program/natural_sizes.cpp
  src/program/optimality.cpp
  src/program/rays.cpp
  src/qp/convexity.cpp
  src/qp/interior_point.cpp
  src/qp/kkt_system.cpp
  src/qp/qp_solver.cpp
  src/qp/scaled_program.cpp
  src/qp/search.cpp)
# It shares the operators and the maths of the checks with the kernels.
target_include_directories(stiction_lcp PRIVATE ${PROJECT_SOURCE_DIR}/kernels/src)
target_link_libraries(stiction_lcp PUBLIC stiction::kernels)
stiction_share_unit(stiction_lcp contacts
  src src/assignment src/cholesky src/contact src/contact/methods src/derivative src/policy)
stiction_share_unit(stiction_lcp programs src/fit src/linear src/lp src/program src/qp)
stiction_share_unit(stiction_lcp joint_space src/joint_space)

if(STICTION_HAS_IO)
  include(src/io/io.cmake)
endif()
