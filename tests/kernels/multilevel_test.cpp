// The multilevel solver against a dense one, and the sort and sums that it is built on.

#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <Eigen/SparseCore>
#include <random>

#include "exec/thread_team.hpp"
#include "multilevel/solver.hpp"

namespace stiction::testing {
namespace {

namespace multilevel = kernels::multilevel;
using multilevel::Motion;

/// The items in the order in which they were merged.
struct ItemHash {
  std::uint64_t value = 0;
  std::uint64_t power = 1;

  void merge(const ItemHash& other) {
    *this = {value * other.power + other.value, power * other.power};
  }
};

TEST(Buckets, HoldTheirItemsInOrderAndReduceThemInThatOrder) {
  std::mt19937 random(0);
  const kernels::cpu::ThreadTeam team;
  for (const int count : {0, 1, 15, 16, 17, 513, 1024, 40'000}) {
    for (const int buckets : {1, 3, 16, 5000}) {
      kernels::Arena arena(Device::cpu(1));
      const auto sorter = kernels::Sorter::allocate(arena, std::max(count, buckets));
      const auto filled = kernels::Buckets::allocate(arena, buckets, count);
      std::vector<int> keys(count);
      std::vector<ItemHash> expected(buckets);
      const auto add = [](ItemHash& hash, int item) { hash.merge({item + 1U, 1'000'003}); };
      for (int item = 0; item < count; ++item) {
        keys[item] = static_cast<int>(random() % (buckets + 1)) - 1;
        if (keys[item] >= 0) add(expected[keys[item]], item);
      }
      sorter.fill(team, filled, buckets, count, [&](int item) { return keys[item]; });
      filled.reduce(team, buckets, arena.take<ItemHash>(kernels::Buckets::tiles_for(count)), add,
                    [&](int bucket, const ItemHash& hash) {
                      ASSERT_EQ(hash.value, expected[bucket].value) << count << ' ' << buckets;
                    });
    }
  }
}

/// A lattice with random springs at random points, and light masses. Its lowest layer is held.
struct Lattice {
  Lattice(std::array<int, 3> sides, double spread, unsigned seed) : random(seed) {
    const std::array strides{1, sides[0], sides[0] * sides[1]};
    for (int node = 0; node < strides[2] * sides[2]; ++node) {
      const std::array at{node % sides[0], node / sides[0] % sides[1], node / strides[2]};
      centres.push_back({1e3 + at[0], 1.0 * at[1], 1.0 * at[2]});
      add(node, kGround, at[2] == 0 ? 1 : 1e-7);
      for (int k = 0; k < 3; ++k) {
        if (at[k] > 0) add(node, node - strides[k], std::pow(spread, share(random)));
      }
    }
  }

  multilevel::Triple noise() {
    return {share(random) - 0.5, share(random) - 0.5, share(random) - 0.5};
  }

  void add(int a, int b, double weight) {
    couplings.push_back({{a, b}, kernels::math::plus(centres[a], noise())});
    for (int row = 0; row < 12; ++row) couplings.back().stiffness.add(weight, {noise(), noise()});
  }

  [[nodiscard]] Eigen::SparseMatrix<double> matrix() const {
    const auto rows = 6 * std::ssize(centres);
    std::vector<Eigen::Triplet<double>> entries;
    for (const multilevel::Coupling& coupling : couplings) {
      const Eigen::MatrixXd own = Eigen::MatrixXd::NullaryExpr(6, 6, [&](auto i, auto j) {
        return coupling.stiffness
            .entries[multilevel::Stiffness::place(static_cast<int>(i), static_cast<int>(j))];
      });
      const auto strain_by = [&](int side) -> Eigen::MatrixXd {
        const auto [x, y, z] = kernels::math::minus(coupling.point, centres[coupling.nodes[side]]);
        Eigen::MatrixXd shift = Eigen::MatrixXd::Identity(6, 6);
        shift.topRightCorner(3, 3) << 0, z, -y, -z, 0, x, y, -x, 0;
        return side == 0 ? shift : -shift;
      };
      const int sides = coupling.nodes[1] == kGround ? 1 : 2;
      for (int i = 0; i < sides; ++i) {
        for (int j = 0; j < sides; ++j) {
          const Eigen::MatrixXd block = strain_by(i).transpose() * own * strain_by(j);
          for (int k = 0; k < 36; ++k) {
            entries.emplace_back(6 * coupling.nodes[i] + k % 6, 6 * coupling.nodes[j] + k / 6,
                                 block(k));
          }
        }
      }
    }
    Eigen::SparseMatrix<double> sum(rows, rows);
    sum.setFromTriplets(entries.begin(), entries.end());
    return sum;
  }

  /// Returns the steps that it took.
  int solve(const Eigen::VectorXd& right, Eigen::VectorXd& x, double reduction) const {
    const auto nodes = static_cast<int>(centres.size());
    const auto count = static_cast<int>(couplings.size());
    kernels::Arena arena(Device::cpu(1));
    const auto solver = multilevel::Solver::allocate(
        arena, kernels::Sorter::allocate(arena, 2 * count), nodes, count);
    std::ranges::copy(couplings, solver.couplings());
    std::ranges::copy(centres, solver.centres());
    std::copy_n(reinterpret_cast<const Motion*>(right.data()), nodes, solver.right());
    x.resize(right.size());
    const kernels::cpu::ThreadTeam team;
    const int depth = solver.prepare(team, nodes, count);
    return solver.solve(team, depth, reinterpret_cast<Motion*>(x.data()), reduction, 1000);
  }

  std::mt19937 random;
  std::uniform_real_distribution<double> share{0, 1};
  std::vector<multilevel::Triple> centres;
  std::vector<multilevel::Coupling> couplings;
};

TEST(Multilevel, AgreesWithADenseSolve) {
  unsigned seed = 0;
  for (const auto sides : {std::array{1, 1, 1}, {2, 3, 4}, {5, 5, 1}, {1, 1, 70}, {4, 4, 5}}) {
    for (const double spread : {1.0, 1e4}) {
      const Lattice lattice(sides, spread, ++seed);
      const Eigen::MatrixXd matrix = lattice.matrix();
      const Eigen::VectorXd right = Eigen::VectorXd::LinSpaced(matrix.rows(), -1, 2);
      const Eigen::VectorXd expected = matrix.llt().solve(right);
      Eigen::VectorXd x;
      const int steps = lattice.solve(right, x, 1e-10);
      EXPECT_LT((x - expected).norm(), 1e-6 * expected.norm()) << seed;
      EXPECT_LE(steps, std::ssize(lattice.centres) <= multilevel::kMostDenseNodes ? 2 : 200);
    }
  }
}

TEST(Multilevel, TakesAHubThatAllOtherNodesTouch) {
  Lattice lattice({40, 1, 40}, 1, 0);
  for (int node = 1; node < 1600; ++node) lattice.add(node, 0, 1e-3);
  const Eigen::VectorXd right = Eigen::VectorXd::Ones(6 * 1600);
  Eigen::VectorXd x;
  lattice.solve(right, x, 1e-10);
  EXPECT_LT((lattice.matrix() * x - right).norm(), 1e-6 * right.norm());
}

TEST(Multilevel, ItsStepsGrowMoreSlowlyThanAWallsHeight) {
  const auto steps_for = [](int side) {
    Eigen::VectorXd x;
    return Lattice({side, 1, side}, 1, 0).solve(Eigen::VectorXd::Ones(6 * side * side), x, 1e-4);
  };
  // A wall bends, so without coarse levels they would grow with its square.
  EXPECT_LT(steps_for(48), 4 * steps_for(12));
}

}  // namespace
}  // namespace stiction::testing
