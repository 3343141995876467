#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "stiction/kernels/device.hpp"

namespace stiction::bench {

struct Figure {
  std::string name;
  double value = 0;
};

/// One measurement. Peers and hardware limits are rows like any other.
struct Row {
  std::string name;
  std::int64_t size = 0;
  std::string method;
  Backend backend = Backend::cpu;
  int threads = 1;
  double seconds = 0;  ///< A median, or in the loop suite a mean.
  std::vector<Figure> more{};
};

struct Options {
  /// Fewer and smaller sizes.
  bool quick = false;
  /// Only this back end, rather than all that there are.
  std::optional<Backend> backend{};
  /// These sizes, rather than the suite's own.
  std::vector<int> sizes{};
  /// The most CPU threads. 0 means one for each core.
  int threads = 0;
  /// A folder of problem files, for the suites that read any.
  std::string data{};
  /// These cases of the loop or tight suite, rather than all.
  std::vector<std::string> cases{};
  /// The simulated seconds of each run of the loop suite, rather than its own.
  std::optional<double> duration{};
  std::function<void(const Row&)> report{};
  /// Says why something is left out.
  std::function<void(const std::string&)> notice{};

  [[nodiscard]] bool wants(Backend one) const {
    return backend ? *backend == one : one == Backend::cpu || Device::best().backend() == one;
  }

  /// Those that are wanted among one core, all cores, and the GPU.
  [[nodiscard]] std::vector<Device> devices() const {
    std::vector<Device> wanted;
    if (wants(Backend::cpu)) {
      wanted.push_back(Device::cpu(1));
      if (const Device all = Device::cpu(threads); all.threads() > 1) wanted.push_back(all);
    }
    if (wants(Backend::cuda)) wanted.push_back(Device::cuda());
    return wanted;
  }
};

void run_assignment(const Options& options);
void run_bullet(const Options& options);
void run_cholesky(const Options& options);
void run_dense(const Options& options);
void run_fclib(const Options& options);
/// The part of the fclib suite that takes steps of large scenes to the GPU.
void run_steps(const Options& options);
void run_loop(const Options& options);
void run_lp(const Options& options);
void run_robots(const Options& options);
void run_sparse(const Options& options);
void run_tight(const Options& options);
/// The part of the assignment suite that matches contacts.
void run_contact_matching(const Options& options);
/// The part of the sparse suite in which W is assembled.
void run_assembled(const std::vector<int>& sizes, const Options& options);

}  // namespace stiction::bench
