#include "stiction/lcp/contact_matcher.hpp"

#include <cmath>
#include <numbers>

#include "messages.hpp"
#include "sites.hpp"
#include "staging.hpp"
#include "stiction/kernels/internal/contact_matching.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {
namespace {

// A core matches fewer in the time that the copies and the round trip take.
constexpr std::size_t kFewestGpuMatches = 4096;

/// The impulses that belong to a frame's contacts.
template <class T, class Impulse>
VectorView<Impulse> impulses_of(const char* name, VectorView<const Contact<T>> contacts,
                                const char* impulses_name, VectorView<Impulse> impulses) {
  require_at_most(name, contacts.size(), kMaxBodyElements);
  require_size(name, contacts, contacts.size(), "contacts");
  const std::size_t rows = 3 * contacts.size();
  const VectorView<Impulse> part(impulses.data(), std::min(rows, impulses.size()),
                                 impulses.memory());
  require_size(impulses_name, part, rows, "rows: three for each contact");
  return part;
}

template <class... Views>
bool any_on_host(const Views&... views) {
  return ((views.memory() == Memory::host && !views.empty()) || ...);
}

/// A matcher on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
struct MatcherSite {
  explicit MatcherSite(const Device& where) : device(where) {}

  Device device;
  std::unique_ptr<kernels::FrameMatcher<T>> matcher =
      kernels::make<kernels::FrameMatcher<T>>(device);
  Staging staging{device};
};

}  // namespace

template <class T>
class ContactMatcher<T>::Workspace {
 public:
  Sites<MatcherSite<T>> sites;
  MatchLimits limits;

  Workspace(const Device& device, MatchLimits given) : sites(device), limits(given) {
    require_that(std::isnormal(limits.max_distance) && limits.max_distance > 0,
                 "max_distance must be finite and above 0");
    require_that(std::isnormal(limits.max_angle) && limits.max_angle > 0 &&
                     limits.max_angle <= std::numbers::pi,
                 "max_angle must be above 0 and at most pi");
  }
};

template <class T>
ContactMatcher<T>::ContactMatcher(const Device& device, MatchLimits limits)
    : workspace_(std::make_unique<Workspace>(device, limits)) {}

template <class T>
ContactMatcher<T>::ContactMatcher(ContactMatcher&& other) noexcept = default;

template <class T>
ContactMatcher<T>& ContactMatcher<T>::operator=(ContactMatcher&& other) noexcept = default;

template <class T>
ContactMatcher<T>::~ContactMatcher() = default;

template <class T>
void ContactMatcher<T>::match(VectorView<const Contact<T>> previous,
                              VectorView<const T> previous_impulses,
                              VectorView<const Contact<T>> contacts, VectorView<T> impulses,
                              VectorView<int> matches) {
  previous_impulses = impulses_of("previous", previous, "previous_impulses", previous_impulses);
  impulses = impulses_of("contacts", contacts, "impulses", impulses);
  if (!matches.empty()) require_size("matches", matches, contacts.size(), "contacts");
  if (contacts.empty()) return;

  MatcherSite<T>& site = workspace_->sites.choose(
      any_on_device(previous, previous_impulses, contacts, impulses, matches),
      contacts.size() >= kFewestGpuMatches);
  const MatchLimits& limits = workspace_->limits;
  Staging& staging = site.staging;
  staging.rewind();
  site.matcher->match({.previous = staging.read(previous),
                       .previous_impulses = staging.read(previous_impulses),
                       .previous_count = static_cast<int>(previous.size()),
                       .current = staging.read(contacts),
                       .impulses = staging.write(impulses),
                       .matches = staging.write(matches),
                       .current_count = static_cast<int>(contacts.size()),
                       .max_distance = limits.max_distance,
                       .max_chord = 2 * std::sin(limits.max_angle / 2)});
  staging.deliver();
  if (any_on_host(previous, previous_impulses, contacts, impulses, matches)) {
    site.device.synchronize();
  }
}

template class ContactMatcher<float>;
template class ContactMatcher<double>;

}  // namespace stiction
