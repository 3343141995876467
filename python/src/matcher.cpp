// Warm starts for contacts without ids, on the host.

#include "bindings.hpp"
#include "stiction/lcp/contact_matcher.hpp"

namespace stiction::python {
namespace {

/// A matcher for either precision. The package lets one thread in at a time.
class AnyMatcher {
 public:
  AnyMatcher(double max_distance, double max_angle)
      : matchers_(ContactMatcher<float>(Device::cpu(), {max_distance, max_angle}),
                  ContactMatcher<double>(Device::cpu(), {max_distance, max_angle})) {}

  void match(const Input& previous, const Input& previous_x, const Input& contacts, const Output& x,
             const Output& matches) {
    with_scalar_of(x, [&]<class T>(T) {
      const WithoutGil gil;
      std::get<ContactMatcher<T>>(matchers_).match(
          view_of<T, Contact<T>>(previous), view_of<T>(previous_x),
          view_of<T, Contact<T>>(contacts), view_of<T>(x), view_of<int>(matches));
    });
  }

 private:
  std::pair<ContactMatcher<float>, ContactMatcher<double>> matchers_;
};

}  // namespace

void bind_matcher(nb::module_& module) {
  using nb::arg;
  nb::class_<AnyMatcher>(module, "ContactMatcher")
      .def(nb::init<double, double>(), arg("max_distance"), arg("max_angle"))
      .def("match", &AnyMatcher::match, arg("previous"), arg("previous_x"), arg("contacts"),
           arg("x"), arg("matches"));
}

}  // namespace stiction::python
