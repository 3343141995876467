// The float64 check of runs of contacts, from the caller's arrays and the published impulses. Each
// instruction set includes this file in its own namespace.

using Exact = Wide<double>;

HWY_INLINE std::span<const math::Run> next_lanes(std::span<const math::Run> runs, std::size_t at) {
  return runs.subspan(at, std::min<std::size_t>(Exact::kLanes, runs.size() - at));
}

template <class T>
STICTION_FLATTEN void add_wrenches(const math::BodyState<T>& state,
                                   std::span<const math::Run> runs) {
  Contact<Exact> contact{};
  for (std::size_t at = 0; at < runs.size(); at += Exact::kLanes) {
    const RunLanes<Exact> lanes(next_lanes(runs, at));
    const BodyLanes<Exact> bodies(state.form, lanes);
    Twists<Exact> sums;
    for (int side = 0; side < 2; ++side) {
      read<double, Exact>(state.exact, lanes.blocks[side], sums[side]);
    }
    for (int depth = 0; depth < runs[at].count; ++depth) {
      const Indices<Exact> indices = lanes.constraints(depth);
      Effort<Exact> effort;
      read<T, Exact>(state.efforts, indices, effort);
      if (sum_of_lanes(largest_magnitude(effort.impulse)) == 0) continue;
      read_contacts(state.form, indices, contact);
      sums = plus(sums, wrenches_of(frame_of(contact, bodies.centres), effort.impulse));
    }
    for (int side = 0; side < 2; ++side) write<double>(sums[side], lanes.blocks[side], state.exact);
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
STICTION_FLATTEN bool certify(math::Certificate& certificate, const math::BodyState<T>& state,
                              ErrorMeasure measure, std::span<const math::Run> runs) {
  PlainNorm residual;
  PlainNorm reference;
  Contact<Exact> contact{};
  Motion<Exact> motion;
  for (std::size_t at = 0; at < runs.size(); at += Exact::kLanes) {
    const RunLanes<Exact> lanes(next_lanes(runs, at));
    const BodyLanes<Exact> bodies(state.form, lanes);
    Exact excess{};
    Exact need{};
    motion.given = bodies.velocities;
    for (int side = 0; side < 2; ++side) {
      read<double, Exact>(state.exact, lanes.bodies[side], motion.change[side]);
    }
    for (int depth = 0; depth < runs[at].count; ++depth) {
      const Indices<Exact> indices = lanes.constraints(depth);
      Effort<Exact> effort;
      read<T, Exact>(state.efforts, indices, effort);
      read_contacts(state.form, indices, contact);
      const ErrorTerms<Exact> terms =
          error_terms<T>(contact, frame_of(contact, bodies.centres), bodies.mobility, motion,
                         effort.impulse, measure);
      residual.add(terms.residual);
      reference.add(terms.reference);
      excess = larger(excess, terms.residual - terms.rounding);
      need = larger(need, terms.reference);
    }
    const auto excesses = std::bit_cast<std::array<double, Exact::kLanes>>(excess);
    const auto needs = std::bit_cast<std::array<double, Exact::kLanes>>(need);
    for (std::size_t lane = 0; lane < Exact::kLanes && at + lane < runs.size(); ++lane) {
      certificate.add_largest(state.islands.of_node(runs[at + lane].moving_block()), excesses[lane],
                              needs[lane]);
    }
  }
  if (!residual.is_safe() || !reference.is_safe()) return false;
  certificate.residual.add(residual.value());
  certificate.reference.add(reference.value());
  return true;
}
