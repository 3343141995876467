#include "stiction/mujoco/stepper.hpp"

#include <algorithm>
#include <exception>
#include <unordered_map>

#include "exec/thread_team.hpp"
#include "messages.hpp"
#include "mujoco/pipeline.hpp"

namespace stiction::mujoco {

class Stepper::Workspace {
 public:
  Workspace(const mjModel* model, const Options& options)
      : model_(model), options_(options), threads_(Device::cpu(options.threads).threads()) {
    require_release();
    require_that(model != nullptr, "the model is a null pointer");
    require_that(options.tolerance > 0 && options.tolerance < 1, "tolerance is ", options.tolerance,
                 ", but must lie between 0 and 1");
    require_support(*model);
    pipelines_.emplace_back(options);
  }

  Report step(mjData* data) {
    require_support(*model_);
    return step(pipelines_.front(), *data, memory_of(data));
  }

  void step(std::span<mjData* const> all, std::span<Report> reports) {
    require_support(*model_);
    require_that(reports.empty() || reports.size() == all.size(), "there are ", reports.size(),
                 " reports for ", all.size(), " data");
    list(all);
    const auto count = static_cast<int>(all.size());
    const int threads = std::min(threads_, count);
    while (static_cast<int>(pipelines_.size()) < threads) pipelines_.emplace_back(options_);
    kernels::cpu::ThreadTeam team;
    team.assemble(threads, [&] {
      team.take_turns(count, [&](int member, int index) {
        try {
          const Report report = step(pipelines_[member], *all[index], *tasks_[index].memory);
          if (!reports.empty()) reports[index] = report;
        } catch (...) {
          tasks_[index].thrown = std::current_exception();
        }
      });
    });
    for (const Task& task : tasks_) {
      if (task.thrown) std::rethrow_exception(task.thrown);
    }
  }

  void forget(const mjData* data) { memories_.erase(data); }

 private:
  struct Task {
    Memory* memory = nullptr;
    std::exception_ptr thrown{};
  };

  /// An mjData does not name its model, but one of other sizes has another size of buffer.
  Memory& memory_of(const mjData* data) {
    require_that(data != nullptr, "the data is a null pointer");
    if (data->nbuffer != data_bytes_ || model_->nbuffer != model_bytes_) {
      catch_engine_errors([this] {
        mjData* const sample = mj_makeData(model_);
        data_bytes_ = sample->nbuffer;
        model_bytes_ = model_->nbuffer;
        mj_deleteData(sample);
      });
      require_that(data->nbuffer == data_bytes_, "the data was made for another model");
    }
    return memories_[data];
  }

  void list(std::span<mjData* const> all) {
    sorted_.assign(all.begin(), all.end());
    std::ranges::sort(sorted_);
    require_that(std::ranges::adjacent_find(sorted_) == sorted_.end(),
                 "the same data is in the list twice");
    tasks_.clear();
    for (const mjData* data : all) tasks_.push_back({&memory_of(data)});
  }

  Report step(Pipeline& pipeline, mjData& data, Memory& memory) const {
    const std::size_t stack = data.pstack;
    const std::size_t base = data.pbase;
    Report report;
    try {
      catch_engine_errors([&] { report = pipeline.step(*model_, data, memory); });
    } catch (...) {
      data.pstack = stack;
      data.pbase = base;
      memory.clear();
      throw;
    }
    return report;
  }

  const mjModel* model_;
  Options options_;
  int threads_;
  mjtSize data_bytes_ = -1;
  mjtSize model_bytes_ = -1;
  /// One for each thread.
  std::vector<Pipeline> pipelines_;
  std::unordered_map<const mjData*, Memory> memories_;
  std::vector<Task> tasks_;
  std::vector<const mjData*> sorted_;
};

Stepper::Stepper(const mjModel* model, const Options& options)
    : workspace_(std::make_unique<Workspace>(model, options)) {}
Stepper::Stepper(Stepper&& other) noexcept = default;
Stepper& Stepper::operator=(Stepper&& other) noexcept = default;
Stepper::~Stepper() = default;

Report Stepper::step(mjData* data) { return workspace_->step(data); }

void Stepper::step(std::span<mjData* const> data, std::span<Report> reports) {
  workspace_->step(data, reports);
}

void Stepper::forget(const mjData* data) { workspace_->forget(data); }

}  // namespace stiction::mujoco
