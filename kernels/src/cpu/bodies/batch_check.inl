// The float64 check of groups of contacts, from the caller's arrays and the published impulses.
// Each instruction set includes this file in its own namespace.

using Exact = Wide<double>;

HWY_INLINE std::span<const math::ConstraintGroup> next_lanes(
    std::span<const math::ConstraintGroup> groups, std::size_t at) {
  return groups.subspan(at, std::min<std::size_t>(Exact::kLanes, groups.size() - at));
}

template <class T>
STICTION_FLATTEN void add_wrenches(const math::BodyData<T>& data,
                                   std::span<const math::ConstraintGroup> groups) {
  Contact<Exact> contact{};
  for (std::size_t at = 0; at < groups.size(); at += Exact::kLanes) {
    const GroupLanes<Exact> lanes(next_lanes(groups, at));
    const BodyLanes<Exact> bodies(data.form, lanes);
    Twists<Exact> sums;
    for (int side = 0; side < 2; ++side) {
      read<double, Exact>(data.exact, lanes.blocks[side], sums[side]);
    }
    for (int depth = 0; depth < groups[at].count; ++depth) {
      const Indices<Exact> indices = lanes.constraints(depth);
      Impulse<Exact> impulse;
      read<T, Exact>(data.impulses, indices, impulse);
      if (sum_of_lanes(largest_magnitude(impulse.value)) == 0) continue;
      read_contacts(data.form, indices, contact);
      sums = plus(sums, wrenches_of(frame_of(contact, bodies.centres), impulse.value));
    }
    for (int side = 0; side < 2; ++side) write<double>(sums[side], lanes.blocks[side], data.exact);
  }
}

/// A Euclidean norm by plain squares, which knows whether those were safe.
struct PlainNorm {
  Exact squares{};
  Exact largest{};

  HWY_INLINE void add(Exact term) {
    squares = squares + term * term;
    largest = larger(largest, term);
  }

  [[nodiscard]] HWY_INLINE double value() const { return std::sqrt(sum_of_lanes(squares)); }

  [[nodiscard]] HWY_INLINE bool is_safe() const {
    const double size = sum_of_lanes(largest);
    return size == 0 || (size > math::EuclideanNorm::kTiny && size < math::EuclideanNorm::kHuge);
  }
};

template <class T>
STICTION_FLATTEN bool certify(math::Certificate& certificate, const math::BodyData<T>& data,
                              ErrorMeasure measure, std::span<const math::ConstraintGroup> groups) {
  PlainNorm residual;
  PlainNorm reference;
  Contact<Exact> contact{};
  Motion<Exact> motion;
  for (std::size_t at = 0; at < groups.size(); at += Exact::kLanes) {
    const GroupLanes<Exact> lanes(next_lanes(groups, at));
    const BodyLanes<Exact> bodies(data.form, lanes);
    Exact excess{};
    Exact need{};
    motion.given = bodies.velocities;
    for (int side = 0; side < 2; ++side) {
      read<double, Exact>(data.exact, lanes.bodies[side], motion.change[side]);
    }
    for (int depth = 0; depth < groups[at].count; ++depth) {
      const Indices<Exact> indices = lanes.constraints(depth);
      Impulse<Exact> impulse;
      read<T, Exact>(data.impulses, indices, impulse);
      read_contacts(data.form, indices, contact);
      const ErrorTerms<Exact> terms =
          error_terms<T>(contact, frame_of(contact, bodies.centres), bodies.inverse_mass, motion,
                         impulse.value, measure);
      residual.add(terms.residual);
      reference.add(terms.reference);
      excess = larger(excess, terms.residual - terms.rounding);
      need = larger(need, terms.reference);
    }
    const auto excesses = std::bit_cast<std::array<double, Exact::kLanes>>(excess);
    const auto needs = std::bit_cast<std::array<double, Exact::kLanes>>(need);
    for (std::size_t lane = 0; lane < Exact::kLanes && at + lane < groups.size(); ++lane) {
      certificate.add_largest(data.islands.of_node(groups[at + lane].moving_block()),
                              excesses[lane], needs[lane]);
    }
  }
  if (!residual.is_safe() || !reference.is_safe()) return false;
  certificate.residual.add(residual.value());
  certificate.reference.add(reference.value());
  return true;
}
