#pragma once

#include <array>
#include <memory>

#include "driver.hpp"
#include "lp/answer.hpp"
#include "lp/presolve.hpp"
#include "lp/scaling.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"

namespace stiction::lp {

/// One solve by PDHG, from presolve to the checked answer. The back end iterates, restarts and
/// claims an end; this verifies each claim on the host, and sends the back end on if it was wrong.
/// It keeps its memory from one solve to the next.
class Pdhg final : kernels::Sweeper {
 public:
  struct Request {
    Device device;
    bool begins_in_float = false;
    std::int64_t max_iterations = 0;  ///< It overrides that of the settings.
    const Settings& settings;
    const Stopwatch& stopwatch;

    [[nodiscard]] Deadline deadline() const { return {settings, stopwatch}; }
  };

  /// Both must outlive this.
  Pdhg(const GivenProgram& program, Answer& answer) : program_(&program), answer_(&answer) {}

  /// Improves on the answer, which has been begun. The status `unbounded` means only that the dual
  /// has no solution. The count of iterations goes on from `spent`.
  Result solve(const Request& request, std::int64_t spent);

 private:
  /// Each is made on first use. They share their memory, so a change of precision adds none.
  struct Engines {
    std::shared_ptr<kernels::PackedProgram> memory;
    std::unique_ptr<kernels::PdhgEngine> in_float;
    std::unique_ptr<kernels::PdhgEngine> in_double;
  };

  // The driver calls these, and takes an iteration for a sweep.
  void advance(std::int64_t iterations) override;
  void check(When when) override;
  kernels::SolveState state() override { return progress_; }

  void set_up();
  void offer_rays_of_presolve();
  bool has_time();
  void start_engine(bool in_float);
  bool verify_point();
  bool verify_ray(Status claim);
  void verify_claim();
  void end(Status status);

  const GivenProgram* program_;
  Answer* answer_;
  const Request* request_ = nullptr;
  Deadline deadline_;
  Presolve presolve_;
  Scaling scaling_;
  std::array<Engines, 2> engines_;  ///< By back end.
  kernels::PdhgEngine* engine_ = nullptr;
  kernels::PdhgState state_;
  kernels::SolveState progress_;
  std::int64_t longest_run_ = 0;
};

}  // namespace stiction::lp
