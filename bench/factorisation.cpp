#include "bench/factorisation.hpp"

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "bench/factorisation_peers.hpp"
#include "bench/timing.hpp"
#include "cpu/factor/sparse_factors.hpp"

namespace stiction::bench {
namespace {

using kernels::cpu::SparseFactors;

constexpr int kBodyRows = 6;
constexpr int kBodyBlock = kBodyRows * kBodyRows;

template <class T>
std::span<const T> elements_of(VectorView<const T> view) {
  return {view.data(), view.size()};
}

/// I + Σ AᵀGA over the constraints. Each has a random A of three rows, and G = I + a skew part.
class BodyMatrix {
 public:
  BodyMatrix(const BodyProblem<double>& problem, SparseFactors::Kind kind) {
    std::vector<int> nodes;
    for (const RigidBody<double>& body : elements_of(problem.bodies)) {
      const bool moves =
          body.inverse_mass != Vector3<double>{} || body.inverse_inertia != std::array<double, 6>{};
      nodes.push_back(moves ? static_cast<int>(widths_.size()) : kGround);
      if (moves) widths_.push_back(kBodyRows);
    }
    Blocks blocks(widths_.size());
    for (int node = 0; node < std::ssize(blocks); ++node) {
      for (int i = 0; i < kBodyRows; ++i) blocks[node][node][i * kBodyRows + i] = 1;
    }
    const auto node_of = [&](int body) { return body == kGround ? kGround : nodes[body]; };
    const double skew = kind == SparseFactors::Kind::lu ? 0.5 : 0;
    for (const auto& one : elements_of(problem.contacts)) {
      add({node_of(one.a), node_of(one.b)}, skew, blocks);
    }
    for (const auto& one : elements_of(problem.rows)) {
      add({node_of(one.a), node_of(one.b)}, skew, blocks);
    }
    for (const auto& row : blocks) {
      for (const auto& [column, block] : row) {
        neighbours_.push_back(column);
        values_.insert(values_.end(), block.begin(), block.end());
      }
      starts_.push_back(static_cast<int>(neighbours_.size()));
    }
  }

  [[nodiscard]] kernels::cpu::BlockGraph graph() const { return {widths_, starts_, neighbours_}; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] std::vector<double> ones() const {
    return std::vector<double>(widths_.size() * kBodyRows, 1);
  }

  /// With the nodes numbered in this order, or else as they are.
  [[nodiscard]] std::vector<MatrixEntry> entries(std::span<const int> order = {}) const {
    std::vector<int> places(widths_.size());
    std::iota(places.begin(), places.end(), 0);
    for (int place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
    std::vector<MatrixEntry> all;
    for (int node = 0; node < std::ssize(widths_); ++node) {
      for (const int other : graph().neighbours_of(node)) {
        for (int k = 0; k < kBodyBlock; ++k) {
          all.push_back({places[node] * kBodyRows + k / kBodyRows,
                         places[other] * kBodyRows + k % kBodyRows, values_[all.size()]});
        }
      }
    }
    return all;
  }

 private:
  using Blocks = std::vector<std::map<int, std::array<double, kBodyBlock>>>;

  void add(std::array<int, 2> nodes, double skew, Blocks& blocks) {
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::array<Vector3<double>, 2 * kBodyRows> a{};
    for (Vector3<double>& column : a) {
      column = {uniform(random_), uniform(random_), uniform(random_)};
    }
    for (int i = 0; i < std::ssize(a); ++i) {
      for (int j = 0; j < std::ssize(a); ++j) {
        const int row = nodes[i / kBodyRows];
        const int column = nodes[j / kBodyRows];
        if (row == kGround || column == kGround) continue;
        blocks[row][column][i % kBodyRows * kBodyRows + j % kBodyRows] +=
            std::inner_product(a[i].begin(), a[i].end(), a[j].begin(), 0.0) +
            skew * (a[i][1] * a[j][0] - a[i][0] * a[j][1]);
      }
    }
  }

  std::mt19937 random_;
  std::vector<int> widths_;
  std::vector<int> starts_{0};
  std::vector<int> neighbours_;
  std::vector<double> values_;
};

/// ‖A x − b‖ / ‖b‖, where b is all ones.
double relative_residual(std::span<const MatrixEntry> entries, std::span<const double> x) {
  std::vector<double> rest(x.size(), 1);
  for (const auto& [row, column, value] : entries) rest[row] -= value * x[column];
  return std::sqrt(std::inner_product(rest.begin(), rest.end(), rest.begin(), 0.0) /
                   static_cast<double>(x.size()));
}

/// Fills in the row's time and figures, for its number of threads.
Row time_factors(Row row, SparseFactors& factors, const BodyMatrix& matrix,
                 SparseFactors::Kind kind) {
  factors.reserve(kind, row.threads);
  std::vector<double> x;
  bool is_factored = true;
  const auto on_team = [&](const auto& work) {
    return median_of([&] {
      x = matrix.ones();
      kernels::cpu::ThreadTeam team;
      return seconds_of([&] { team.assemble(row.threads, [&] { work(team); }); });
    });
  };
  const auto factor = [&](const kernels::cpu::ThreadTeam& team) {
    is_factored &= factors.factor(matrix.values(), kind, team, kernels::cpu::NoInterruption()) ==
                   SparseFactors::Outcome::done;
  };
  row.seconds = on_team(factor);
  if (!is_factored) {
    row.more = {{"error", NAN}};
    return row;
  }
  const double solving = on_team([&](const auto& team) { factors.solve(x, team); });
  row.more = {{"error", relative_residual(matrix.entries(), x)},
              {"solve_seconds", solving},
              {"multiplications", factors.forecast(kind).multiplications}};
  return row;
}

/// With the copy of the values. A matrix that the CPU keeps gets no row.
void time_on_gpu(Row row, const BodyMatrix& matrix, const Options& options) {
  SparseFactors factors;
  factors.offload_to(Device::cuda());
  static_cast<void>(factors.analyse(matrix.graph(), kernels::cpu::NoInterruption()));
  if (factors.forecast(SparseFactors::Kind::lu).steps_on_gpu == 0) return;
  row.backend = Backend::cuda;
  row.threads = Device::cpu(options.threads).threads();
  options.report(time_factors(row, factors, matrix, SparseFactors::Kind::lu));
}

}  // namespace

void time_factorisation(const std::string& scene, int size, const BodyProblem<double>& problem,
                        const Options& options) {
  using Kind = SparseFactors::Kind;
  const BodyMatrix matrix(problem, Kind::lu);
  if (matrix.graph().nodes() == 0) return;
  SparseFactors factors;
  const double analysing = median_of([&] {
    factors = {};
    return seconds_of([&] {
      static_cast<void>(factors.analyse(matrix.graph(), kernels::cpu::NoInterruption()));
    });
  });

  if (options.wants(Backend::cuda)) time_on_gpu({scene, size, "factorisation"}, matrix, options);
  if (!options.wants(Backend::cpu)) return;

  const BodyMatrix symmetric(problem, Kind::symmetric);
  Figure error;
  for (const Device& device : options.devices()) {
    if (device.backend() != Backend::cpu) continue;
    Row row{.name = scene, .size = size, .method = "factorisation", .threads = device.threads()};
    row = time_factors(row, factors, matrix, Kind::lu);
    error = row.more.front();
    options.report(row);
    row.method = "factorisation-symmetric";
    options.report(time_factors(row, factors, symmetric, Kind::symmetric));
  }
  options.report(
      {.name = scene, .size = size, .method = "analysis", .seconds = analysing, .more = {error}});

  const std::vector<MatrixEntry> entries = matrix.entries(factors.order());
  std::vector<double> x = matrix.ones();
  const double seconds = eigen_sparse_lu_seconds(entries, x);
  options.report({.name = scene,
                  .size = size,
                  .method = "eigen-sparse-lu",
                  .seconds = seconds,
                  .more = {{"error", relative_residual(entries, x)}}});
}

}  // namespace stiction::bench
