#include "options.hpp"

#include <nanobind/stl/string_view.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "stiction/kernels/errors.hpp"

namespace stiction::python {
namespace {

namespace nb = nanobind;

struct Keyword {
  std::string_view name;
  nb::handle value;

  [[noreturn]] void refuse(const char* expected) const {
    throw InputError(std::string(name) + " is " + nb::repr(value).c_str() + ", but must be " +
                     expected);
  }

  template <class T>
  [[nodiscard]] T as(const char* expected) const {
    T converted{};
    if (!nb::try_cast(value, converted)) refuse(expected);
    return converted;
  }

  [[nodiscard]] double number() const { return as<double>("a number"); }

  /// People write 1e6 for a count.
  template <class Integer>
  [[nodiscard]] Integer count() const {
    const bool whole = PyFloat_Check(value.ptr()) && value.attr("is_integer")().is(nb::bool_(true));
    const nb::object integer = whole ? nb::int_(value) : nb::borrow(value);
    return Keyword{name, integer}.as<Integer>("a whole number within range");
  }

  template <class Lookup>
  [[nodiscard]] auto choice(const Lookup& named, const char* expected) const {
    const auto chosen = named(as<std::string_view>(expected));
    if (!chosen) refuse(expected);
    return *chosen;
  }
};

std::optional<ErrorMeasure> measure_named(std::string_view name) {
  if (name == "scaled") return ErrorMeasure::scaled;
  if (name == "plain") return ErrorMeasure::plain;
  return std::nullopt;
}

/// Whether the keyword names a setting.
bool read_setting(const Keyword& keyword, Settings& settings) {
  const std::string_view name = keyword.name;
  if (name == "tol") {
    settings.tolerance = keyword.number();
  } else if (name == "maxiter") {
    settings.max_iterations = keyword.count<std::int64_t>();
  } else if (name == "miniter") {
    settings.min_iterations = keyword.count<std::int64_t>();
  } else if (name == "time_limit") {
    settings.time_limit = keyword.number();
  } else if (name == "relaxation") {
    settings.relaxation = keyword.number();
  } else if (name == "least_q_norm") {
    settings.least_q_norm = keyword.number();
  } else if (name == "error_measure") {
    settings.error_measure = keyword.choice(measure_named, "'scaled' or 'plain'");
  } else if (name == "variant") {
    settings.variant = keyword.choice(variant_named, "a schedule such as 'auto' or 'simd'");
  } else if (name == "method") {
    settings.method = keyword.choice(
        method_named,
        "'auto', 'pgs', 'admm', 'newton', 'lemke', 'gradient', 'interior-point' or 'pdhg'");
  } else {
    return false;
  }
  return true;
}

/// The N of "cuda:N".
std::optional<int> gpu_named(std::string_view name) {
  constexpr std::string_view kPrefix = "cuda:";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  int index = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + kPrefix.size(), end, index);
  return error == std::errc() && stop == end ? std::optional(index) : std::nullopt;
}

Device choose_device(const Keyword& keyword, const Place& place, int threads) {
  const nb::str text(keyword.value);  // So a torch.device will do.
  const std::string_view name = text.c_str();
  const bool on_host = place.first < 0;
  if (name == "cpu") return Device::cpu(threads);
  if (name == "auto") return on_host ? Device::best(threads) : device_at(place, threads);
  if (name == "cuda") return on_host ? Device::cuda() : device_at(place, threads);
  const std::optional<int> gpu = gpu_named(name);
  if (!gpu) keyword.refuse("'auto', 'cpu', 'cuda' or 'cuda:N'");
  if (on_host) return Device::cuda(*gpu);
  if (*gpu != place.first) keyword.refuse("the GPU that holds the arrays");
  return device_at(place, threads);
}

}  // namespace

Device device_at(const Place& place, int threads) {
  const auto [gpu, stream] = place;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the frameworks give out their streams
  return gpu < 0 ? Device::cpu(threads) : Device::cuda(gpu, reinterpret_cast<CUstream_st*>(stream));
}

Options read_options(const nb::dict& keywords, const Place& place, Settings defaults) {
  std::optional<Keyword> device;
  int threads = 0;
  nb::handle callback;
  for (const auto [key, value] : keywords) {
    const Keyword keyword{nb::cast<std::string_view>(key), value};
    if (value.is_none()) continue;
    if (keyword.name == "device") {
      device = keyword;
    } else if (keyword.name == "threads") {
      threads = Device::cpu(keyword.count<int>()).threads();  // A GPU would not check it.
    } else if (keyword.name == "callback") {
      if (PyCallable_Check(value.ptr()) == 0) keyword.refuse("callable");
      callback = value;
    } else if (!read_setting(keyword, defaults)) {
      throw nb::type_error(("unknown option '" + std::string(keyword.name) + "'").c_str());
    }
  }
  return {device ? choose_device(*device, place, threads) : device_at(place, threads),
          std::move(defaults), callback};
}

}  // namespace stiction::python
