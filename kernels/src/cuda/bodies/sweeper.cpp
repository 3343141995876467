#include <algorithm>
#include <optional>

#include "backends.hpp"
#include "body_storage.hpp"
#include "cuda/bodies/kernels.hpp"
#include "cuda/course_mirror.hpp"
#include "cuda/runtime.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
class CudaBodySweeper final : public BodySweeper<T> {
  using Grid = BodyGrid<T>;

 public:
  explicit CudaBodySweeper(const Device& device)
      : device_(device),
        most_blocks_(std::min(attribute(device, cudaDevAttrMultiProcessorCount), Grid::kThreads)) {}

  void start(const BodyForm<T>& form, const Goal& goal) override {
    const CurrentDevice current(device_);
    const int constraints = form.constraint_count();
    const int items = std::max(constraints, form.body_count);
    solve_ = {.arrays = storage_.state_for(form),
              .colouring = colouring_for(form),
              .indices = room_for(indices_, constraints),
              .sorted_labels = room_for(sorted_labels_, constraints),
              .starts = starts_.data(),
              .batons = room_for(batons_, form.body_count),
              .tallies = room_for(tallies_, form.body_count),
              .course = course_.start(goal),
              .partials = partials_.data(),
              .squared_steps = squared_steps_.data(),
              .blocks = std::min(1 + items / Grid::kThreads, most_blocks_)};
    colours_.reset();
    Grid::start(device_, solve_, goal);
    sort_runs(device_, solve_.colouring, solve_.indices, solve_.sorted_labels, constraints,
              sort_scratch_);
    Grid::pack(device_, solve_);
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device_);
    if (course_.variant() != Variant::per_colour) return Grid::run(device_, solve_, sweeps);
    if (!colours_) colours_ = colours_to_launch();
    course_.repeat(sweeps, [this] { Grid::sweep_per_colour(device_, solve_, *colours_); });
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device_);
    Grid::check(device_, solve_, when);
  }

  Course course() override { return course_.fetch(); }

  void report(Result* result) override {
    const CurrentDevice current(device_);
    Grid::report(device_, solve_, result);
  }

  void solve_worlds(const BodyForm<T>& form, const Goal& goal, Result* results) override {
    const CurrentDevice current(device_);
    earlier_.reset(form.world_count);
    cuda::solve_worlds<T>(
        device_, {storage_.state_for(form), colouring_for(form), earlier_.data(), results}, goal);
  }

 private:
  Colouring colouring_for(const BodyForm<T>& form) {
    const int constraints = form.constraint_count();
    return {.ballots = room_for(ballots_, form.body_count),
            .runs = room_for(runs_, constraints),
            .labels = room_for(labels_, constraints),
            .sorted = room_for(sorted_, constraints),
            .tasks = room_for(tasks_, constraints),
            .survey = survey_.data()};
  }

  // A queued solve may not wait to learn how many colours are in use.
  [[nodiscard]] int colours_to_launch() const {
    if (course_.unattended()) return math::kOverflowColour;
    ColourStarts starts{};
    starts_.copy_to({&starts, 1});
    return static_cast<int>(std::find(starts.begin(), starts.end(), starts[math::kOverflowColour]) -
                            starts.begin());
  }

  Device device_;
  int most_blocks_;
  GridSolve<T> solve_;
  CourseMirror course_{device_};
  std::optional<int> colours_;
  BodyStorage<T> storage_{device_};
  Vector<Ballot> ballots_{device_};
  Vector<std::uint8_t> labels_{device_};
  Vector<std::uint8_t> sorted_labels_{device_};
  Vector<math::Run> runs_{device_};
  Vector<int> indices_{device_};
  Vector<int> sorted_{device_};
  Vector<Task> tasks_{device_};
  Vector<Baton<T>> batons_{device_};
  Vector<Tally> tallies_{device_};
  Vector<Survey> survey_{device_, 1};
  Vector<std::byte> sort_scratch_{device_};
  Vector<math::Reach> earlier_{device_};
  Vector<ColourStarts> starts_{device_, 1};
  Vector<math::Certificate> partials_{device_, std::size_t{2} * most_blocks_};
  Vector<double> squared_steps_{device_, std::size_t{Grid::kThreads} * most_blocks_};
};

}  // namespace

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device) {
  return std::make_unique<CudaBodySweeper<T>>(device);
}

template std::unique_ptr<BodySweeper<float>> make_body_sweeper(const Device&);
template std::unique_ptr<BodySweeper<double>> make_body_sweeper(const Device&);

}  // namespace stiction::kernels::cuda
