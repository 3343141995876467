#pragma once

// Which island gets which method. Every choice follows from counts, so a step repeats exactly.
//
// 1. A calm island whose remembered forces still balance stands still.
// 2. A hard one that nothing has hit is solved with the factors that it has kept.
// 3. A machine that sweeps have failed before gets Newton's method at once.
// 4. The others get sweeps.
// 5. Those that are left get Newton's method, and then the interior-point method, while the budget
//    lasts. The hard ones go first.

#include <deque>
#include <vector>

#include "step/budget.hpp"
#include "step/factoriser.hpp"
#include "step/primal_solver.hpp"
#include "step/sweeps.hpp"

namespace stiction::step {

template <class T>
class Scheduler {
 public:
  /// Gives every island of a posed problem its impulses and velocities.
  void solve(Problem& problem, Sweeps<T>& sweeps);

 private:
  enum class Round : std::uint8_t { kept_factors, before_sweeps, after_sweeps, cold };

  struct Turn {
    Island* island = nullptr;
    double priority = 0;
    Spending spending{};
    double spent_before = 0;
    int slot = 0;

    [[nodiscard]] int constraints() const { return island->constraints(); }
  };

  struct Solvers {
    Factoriser factoriser;
    PrimalSolver primal;
  };

  void solve_open_islands(Sweeps<T>& sweeps);
  void relieve_swept_jams(Sweeps<T>& sweeps);
  void keep_open_those_that_gain();
  void sweep(std::span<Island* const> islands, Sweeps<T>& sweeps);
  [[nodiscard]] bool takes_part(const Island& island, Round round) const;
  void factorise(Round round);
  void take_turn(const Turn& turn, Round round, int threads);
  void solve_warm(Island& island, const Spending& spending, Solvers& solvers, int threads);
  void finish(Island& island);

  Problem* problem_ = nullptr;
  Budget budget_;
  std::vector<Island*> all_;
  std::vector<Island*> open_;
  std::vector<Island*> chosen_;
  std::vector<Turn> turns_;
  std::vector<Turn*> small_turns_;
  std::deque<Solvers> solvers_;
};

extern template class Scheduler<float>;
extern template class Scheduler<double>;

}  // namespace stiction::step
