#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "stability/structure.hpp"
#include "stiction/lcp/program.hpp"
#include "stiction/scene/stability.hpp"

namespace stiction::statics {

/// A turn of every weight, from `down` towards the unit vector `towards`, which is across it.
struct Tilt {
  Vec towards{};
  double angle = 0;
};

/// A linear program by columns that owns its arrays.
struct Columns {
  std::vector<int> starts{0};
  std::vector<int> rows{};
  std::vector<double> values{};
  std::vector<double> cost{};
  std::vector<double> lower{};
  std::vector<double> upper{};
  std::vector<double> row_lower{};
  std::vector<double> row_upper{};

  void add_entry(int row, double value);
  void end_column(double least, double most, double price = 0);
  [[nodiscard]] LinearProgram<double> view() const;
};

/// The equations of an island's balance, one for each freedom:
///
///     A x + w = 0
///
/// w is the load, and x holds the forces along the edges of the friction pyramids, which are not
/// negative, and those of the joints. A row is divided by the weight that its freedom moves, and
/// by the radius of gyration if it turns. What it lacks is then an acceleration in g, however light
/// the body. The rows of rolling friction come after those of the freedoms.
class Balance {
 public:
  /// A row may miss by `slack`.
  Balance(const Structure& structure, const Island& island, int sides, double slack);

  /// The same with only two edges of each pyramid, if the island is large enough for that to save
  /// time. What it holds, the whole pyramids hold too.
  [[nodiscard]] std::optional<Balance> thinned() const;

  /// Whether scaling the weights scales the forces: nothing else loads it, and no force is bounded.
  [[nodiscard]] bool is_homogeneous() const { return homogeneous_; }
  [[nodiscard]] bool has_weight() const;

  /// Feasible if the island stands.
  [[nodiscard]] const Columns& upright() const { return upright_; }

  /// Maximises s, the last unknown, from 0 to 1 under the load (1 − s) w(from) + s w(to). Each
  /// pyramid gains the edge that best resists gravity at `aim`.
  [[nodiscard]] Columns tilting(const Tilt& from, const Tilt& to, const Tilt& aim) const;

  /// Whether the edges that `tilting` adds differ between these two aims.
  [[nodiscard]] bool edges_differ(const Tilt& one, const Tilt& other) const;

  /// A x + w = r, where the last unknowns r are what is left to accelerate each freedom.
  [[nodiscard]] Columns accelerating() const;

  /// The mass that each freedom moves.
  [[nodiscard]] std::vector<double> masses() const;

  void report_forces(std::span<const double> x, Stability& stability) const;

  /// The motion of each part, from the `r` of `accelerating` or from the multipliers of a ray.
  [[nodiscard]] std::vector<Screw> accelerations(std::span<const double> r) const;
  [[nodiscard]] std::vector<Screw> velocities(std::span<const double> multipliers) const;

 private:
  /// What a unit of a touch's unknown exerts on its body a.
  struct Source {
    int touch = 0;
    Screw wrench{};
  };

  void add_touch(int index);
  void add_tie(const Tie& tie);
  void add_edge(int index, const Vec& tangent, Columns& program,
                std::vector<Source>& sources) const;
  void add_wrench(const Touch& touch, const Screw& wrench, Columns& program) const;
  void add_shares(int part, const Screw& wrench, const Vec& point, Columns& program) const;

  [[nodiscard]] double unit_of(int row) const;
  [[nodiscard]] Vec gravity_at(const Tilt& tilt) const;
  [[nodiscard]] Vec resisting_tangent(const Touch& touch, const Tilt& tilt) const;
  [[nodiscard]] Vec first_tangent(const Touch& touch) const;
  [[nodiscard]] Vec added_tangent(const Touch& touch, const Tilt& aim) const;
  [[nodiscard]] std::vector<double> load(const Tilt& tilt) const;
  void require_load(const Tilt& tilt, double slack, Columns& program) const;
  [[nodiscard]] std::vector<Screw> motions(std::span<const double> speeds) const;

  const Structure* structure_;
  const Island* island_;
  int sides_;
  double slack_;
  std::vector<int> freedoms_;                  ///< Of each row.
  std::unordered_map<int, int> rows_;          ///< Of each freedom.
  std::unordered_map<int, int> rolling_rows_;  ///< Of a touch; that for spinning follows it.
  double force_unit_ = 0;
  double longest_arm_ = 1;  ///< About the island's size, or 1 if that is more.
  bool homogeneous_ = true;
  Columns upright_;
  std::vector<Source> sources_;  ///< Of the first columns. One for each tie follows.
};

}  // namespace stiction::statics
