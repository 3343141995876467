#include "call.hpp"

#include <nanobind/stl/string_view.h>

#include <cmath>
#include <vector>

#include "stiction/lcp/derivative.hpp"

namespace stiction::python {
namespace {

// A busy Python thread takes 5 ms to hand over the GIL, so asking more often would slow the solve.
constexpr std::chrono::milliseconds kSignalInterval{100};

// Enough to fill every thread's vector lanes, and to make the cost of a chunk vanish.
constexpr std::size_t kFirstChunkPerThread = 16;

nb::tuple summary_of(const Result& result) {
  return nb::make_tuple(static_cast<int>(result.status), result.iterations, result.error,
                        result.objective, result.seconds, to_string(result.method),
                        to_string(result.backend));
}

}  // namespace

Call::Call(const nb::dict& keywords, const Place& place, Settings defaults)
    : options_(read_options(keywords, place, std::move(defaults))) {
  options_.settings.stop = stop_.get_token();
  options_.settings.on_progress = [this](const Progress& now) { attend_to_python(&now); };
  options_.settings.on_poll = [this] {
    if (std::this_thread::get_id() == thread_ && gil_ != nullptr) attend_to_python(nullptr);
  };
}

nb::tuple Call::solve(const std::function<Result()>& work) {
  Result result;
  run([&] { result = work(); });
  return summary_of(result);
}

nb::tuple Call::solve_batch(const Output& table, const Chunk& work) {
  require_batch_options();
  const VectorView<double> cells = host_view_of<double>(table);
  const std::size_t count = cells.size() / 4;

  const Clock::time_point begun = Clock::now();
  std::vector<Result> results(count);
  run([&] { run_in_chunks(results, work); });
  for (std::size_t i = 0; i < count; ++i) {
    cells.data()[i] = static_cast<int>(results[i].status);
    cells.data()[count + i] = static_cast<double>(results[i].iterations);
    cells.data()[2 * count + i] = results[i].error;
    cells.data()[3 * count + i] = results[i].objective;
  }
  Result whole = results.empty() ? Result{} : results.front();
  whole.seconds = std::chrono::duration<double>(Clock::now() - begun).count();
  return summary_of(whole);
}

void Call::enqueue_batch(VectorView<Result> results, const Chunk& work) {
  require_batch_options();
  if (results.empty()) return;
  run([&] {
    work(0, results);
    if (results.memory() == Memory::host) device().synchronize();
  });
}

void Call::run(const std::function<void()>& work) {
  try {
    WithoutGil gil;
    gil_ = &gil;
    work();
  } catch (const Interrupted&) {
    if (!raised_) throw;
  }
  gil_ = nullptr;
  if (raised_) std::rethrow_exception(raised_);
}

void Call::require_batch_options() const {
  require(!options_.callback.is_valid(), "a batch takes no callback");
  require(std::isinf(settings().time_limit) && settings().time_limit > 0,
          "a batch takes no time_limit; use maxiter");
}

// The library cannot stop a batch, so the CPU gets it in chunks, which grow while they are quick.
// Problems are independent, so the cuts change no bit. A GPU needs them all at once.
void Call::run_in_chunks(VectorView<Result> results, const Chunk& work) {
  std::size_t chunk = device().backend() == Backend::cpu ? kFirstChunkPerThread * device().threads()
                                                         : results.size();
  for (std::size_t first = 0; first < results.size() && !stop_.stop_requested();) {
    const std::size_t left = results.size() - first;
    const std::size_t count = left < 2 * chunk ? left : chunk;
    const Clock::time_point begun = Clock::now();
    work(first, part_of(results, first, count));
    device().synchronize();
    if (Clock::now() - begun < kSignalInterval / 2) chunk *= 4;
    first += count;
    attend_to_python(nullptr);
  }
}

void Call::attend_to_python(const Progress* progress) {
  const nb::handle callback = progress != nullptr ? options_.callback : nb::handle();
  const Clock::time_point now = Clock::now();
  if (stop_.stop_requested() || (!callback && now - attended_at_ < kSignalInterval)) return;
  attended_at_ = now;

  gil_->acquire();
  try {
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    if (callback) callback(Progress(*progress));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_StopIteration)) raised_ = std::current_exception();
    stop_.request_stop();
  }
  gil_->release();
}

}  // namespace stiction::python
