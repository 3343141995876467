#include "bench/siconos.hpp"

#ifdef STICTION_SICONOS_LIBRARY

#include <FrictionContactProblem.h>
#include <Friction_cst.h>
#include <NonSmoothDrivers.h>
#include <NumericsMatrix.h>
#include <SolverOptions.h>
#include <SparseBlockMatrix.h>
#include <dlfcn.h>

#include <cstdlib>
#include <limits>

#include "bench/timing.hpp"

// A function of Siconos, with its own type.
#define SICONOS(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))

namespace stiction::bench {
namespace {

// Loaded on first use, since it brings a BLAS that would start its threads in every command.
void* library() {
  static void* const handle = [] {
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    return dlopen(STICTION_SICONOS_LIBRARY, RTLD_NOW);
  }();
  return handle;
}

/// The leading `dimension` rows of each contact, in the arrays of Siconos's block matrix.
struct Blocks {
  Blocks(const SparseFrictionProblem<double>& problem, int dimension) {
    const auto& [row_starts, block_columns, entries] = problem.matrix;
    const std::size_t contacts = problem.mu.size();
    starts.assign(row_starts.data(), row_starts.data() + contacts + 1);
    columns.assign(block_columns.data(), block_columns.data() + starts.back());
    values.reserve(columns.size() * dimension * dimension);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      pointers.push_back(values.data() + values.size());
      for (int k = 0; k < dimension * dimension; ++k) {
        values.push_back(entries.data()[9 * at + 3 * (k % dimension) + k / dimension]);
      }
    }
    for (std::size_t contact = 0; contact < contacts; ++contact) {
      ends.push_back(dimension * (contact + 1));
      q.insert(q.end(), problem.q.data() + 3 * contact, problem.q.data() + 3 * contact + dimension);
    }
  }

  NumericsMatrix* matrix() {
    SparseBlockStructuredMatrix* w = SICONOS(SBM_new)();
    w->nbblocks = w->filled2 = columns.size();
    w->blocknumber0 = w->blocknumber1 = ends.size();
    w->blocksize0 = w->blocksize1 = ends.data();
    w->filled1 = starts.size();
    w->index1_data = starts.data();
    w->index2_data = columns.data();
    w->block = pointers.data();
    return SICONOS(NM_new_SBM)(static_cast<int>(q.size()), static_cast<int>(q.size()), w);
  }

  std::vector<std::size_t> starts;
  std::vector<std::size_t> columns;
  std::vector<unsigned> ends;
  std::vector<double> values;  ///< Each block by columns.
  std::vector<double*> pointers;
  std::vector<double> q;
};

SolverOptions* options_for(SiconosSolver solver, int dimension, double tolerance) {
  constexpr std::array kIds{SICONOS_FRICTION_3D_NSGS, SICONOS_FRICTION_3D_ADMM,
                            SICONOS_FRICTION_3D_ADMM, SICONOS_FRICTION_3D_NSN_AC,
                            SICONOS_FRICTION_3D_PROX};
  SolverOptions* options = SICONOS(solver_options_create)(
      dimension == 2 ? SICONOS_FRICTION_2D_NSGS : kIds.at(static_cast<std::size_t>(solver)));
  options->dparam[SICONOS_DPARAM_TOL] = tolerance;
  options->iparam[SICONOS_IPARAM_MAX_ITER] = std::numeric_limits<int>::max();
  if (solver == SiconosSolver::admm_rho) {
    options->iparam[SICONOS_FRICTION_3D_ADMM_IPARAM_RHO_STRATEGY] =
        SICONOS_FRICTION_3D_ADMM_RHO_STRATEGY_SCALED_RESIDUAL_BALANCING;
    options->iparam[SICONOS_FRICTION_3D_ADMM_IPARAM_INITIAL_RHO] =
        SICONOS_FRICTION_3D_ADMM_INITIAL_RHO_NORM_INF;
  }
  return options;
}

}  // namespace

std::string load_siconos() {
  return library() != nullptr ? "" : STICTION_SICONOS_LIBRARY " cannot be loaded";
}

double solve_by_siconos(SiconosSolver solver, const SparseFrictionProblem<double>& problem,
                        bool planar, double tolerance, std::vector<double>& impulses) {
  const int dimension = planar && solver == SiconosSolver::nsgs ? 2 : 3;
  Blocks blocks(problem, dimension);
  std::vector<double> mu(problem.mu.data(), problem.mu.data() + problem.mu.size());
  FrictionContactProblem* theirs = SICONOS(frictionContactProblem_new_with_data)(
      dimension, static_cast<int>(mu.size()), blocks.matrix(), blocks.q.data(), mu.data());
  SolverOptions* options = options_for(solver, dimension, tolerance);
  const auto drive = dimension == 2 ? SICONOS(fc2d_driver) : SICONOS(fc3d_driver);

  std::vector<double> r(blocks.q.size());
  std::vector<double> u(blocks.q.size());
  const double seconds = cpu_seconds_of([&] { drive(theirs, r.data(), u.data(), options); });
  impulses.assign(problem.q.size(), 0);
  for (std::size_t i = 0; i < r.size(); ++i) impulses[i / dimension * 3 + i % dimension] = r[i];
  return seconds;
}

}  // namespace stiction::bench

#else

namespace stiction::bench {

std::string load_siconos() { return "it was not installed when this program was built"; }

double solve_by_siconos(SiconosSolver /*solver*/, const SparseFrictionProblem<double>& /*problem*/,
                        bool /*planar*/, double /*tolerance*/, std::vector<double>& /*impulses*/) {
  return 0;
}

}  // namespace stiction::bench

#endif
