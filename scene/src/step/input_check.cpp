#include "step/input_check.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "messages.hpp"
#include "program/transfer.hpp"
#include "step/flaws.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

using step::flaw_of;

template <class T>
const char* flaw_of(const StepBody<T>& body, const Input<T>& /*input*/) {
  return flaw_of(body);
}

template <class T>
const char* flaw_of(const StepContact<T>& contact, const Input<T>& input) {
  return flaw_of(contact, static_cast<int>(input.bodies.size()));
}

template <class T>
const char* flaw_of(const StepRow<T>& row, const Input<T>& input) {
  if (!math::are_two_bodies(row.a, row.b, static_cast<int>(input.bodies.size()))) {
    return not_two_bodies();
  }
  if (!all_finite(row.jacobian_a, row.jacobian_b,
                  std::array{row.error, row.target, row.warm_start})) {
    return " must have finite Jacobians, and a finite error, target and warm start";
  }
  if (!all_amounts(row.compliance, row.erp)) {
    return " must have a compliance and an erp that are finite and not negative";
  }
  if (!(row.lower <= row.upper && row.lower != kNoBound<T> && row.upper != -kNoBound<T>)) {
    return " has no finite force between its bounds";
  }
  if (row.scaled_by == -1) return nullptr;
  if (row.scaled_by >= 0 && row.scaled_by < std::ssize(input.contacts)) {
    const StepContact<T>& anchor = input.contacts[row.scaled_by];
    if (std::minmax(anchor.a, anchor.b) == std::minmax(row.a, row.b)) return nullptr;
  }
  return ".scaled_by must be -1 or a contact between the same bodies";
}

template <class Element, class T>
void require_sound(const char* name, std::span<const Element> elements, const Input<T>& input,
                   int threads) {
  std::atomic<bool> is_sound = true;
  for_each_index(static_cast<int>(elements.size()), threads, [&](int index) {
    if (flaw_of(elements[index], input) != nullptr) {
      is_sound.store(false, std::memory_order_relaxed);
    }
  });
  for (std::size_t index = 0; !is_sound && index < elements.size(); ++index) {
    if (const char* flaw = flaw_of(elements[index], input)) reject(name, '[', index, ']', flaw);
  }
}

template <class T>
void require_sound_links(const Input<T>& input, std::size_t freedoms) {
  const kernels::BodyForm<T> form{
      .articulations = input.articulations.data(),
      .columns = input.columns.data(),
      .body_count = static_cast<int>(input.bodies.size()),
      .freedom_count = static_cast<int>(freedoms > 0 ? freedoms : kMaxBodyElements),
      .column_count = static_cast<int>(input.columns.size())};
  for (int index = 0; index < std::ssize(input.articulations); ++index) {
    require_that(math::articulation_fits(form, index), "articulations[", index,
                 "] must have links and freedoms that follow those of the one before, and lie "
                 "within the bodies, the joints' arrays and the columns");
    const Articulation& whole = input.articulations[index];
    for (int link = whole.links.first; link < whole.links.first + whole.links.count; ++link) {
      const StepBody<T>& body = input.bodies[link];
      require_that(!math::can_move<T>({body.inverse_mass, body.inverse_inertia}), "bodies[", link,
                   "] is a link, so its inverse mass and inertia must be 0");
      require_that(
          math::flaw_of(math::Link<T>(form, whole, link)) == kernels::Fault::Kind::none, "bodies[",
          link, "] is a link, whose columns must be finite and come from a positive mass matrix");
    }
  }
}

}  // namespace

void require_positive(const char* name, double value) {
  require_that(value > 0 && std::isfinite(value), name, " must be finite and positive");
}

void validate(const StepSettings& settings) {
  for (const auto& [name, value] :
       {std::pair("tolerance", settings.tolerance), std::pair("budget", settings.budget),
        std::pair("warm_start", settings.warm_start),
        std::pair("least_speed", settings.least_speed),
        std::pair("deep_turn_share", settings.deep_turn_share)}) {
    require_that(all_amounts(value), name, " must be finite and not negative");
  }
  require_that(settings.least_bounce_speed >= 0, "least_bounce_speed must not be negative");
  require_that(settings.deep_overlap >= 0, "deep_overlap must not be negative");
  require_that(settings.sweeps >= 0, "sweeps must not be negative");
  require_that(settings.max_sweeps >= 0, "max_sweeps must not be negative");
  require_that(settings.method == Method::automatic || settings.method == Method::pgs,
               "method must be automatic or pgs");
  require_that(settings.relaxation > 0 && settings.relaxation < 2,
               "relaxation must lie strictly between 0 and 2");
}

template <class T>
void validate(const StepInput<T>& input, const StepOutput<T>& output, const Device& device) {
  const auto require_usable = [&](const char* name, auto view) {
    require_at_most(name, view.size(), kMaxBodyElements);
    programs::require_reachable(name, view, device);
  };
  const auto require_fit = [&](const char* name, auto view, std::size_t count, const char* things) {
    if (!view.empty()) require_size(name, view, count, things);
    programs::require_reachable(name, view, device);
  };
  require_usable("bodies", input.bodies);
  require_usable("contacts", input.contacts);
  require_usable("rows", input.rows);
  require_usable("articulations", input.articulations);
  require_usable("columns", input.columns);
  require_fit("velocities", output.velocities, input.bodies.size(), "bodies");
  require_fit("corrections", output.corrections, input.bodies.size(), "bodies");
  require_fit("islands", output.islands, input.bodies.size(), "bodies");
  require_fit("contact_forces", output.contact_forces, input.contacts.size(), "contacts");
  require_fit("row_forces", output.row_forces, input.rows.size(), "rows");
  require_fit("impulses", output.impulses, 3 * input.contacts.size() + input.rows.size(),
              "impulses: three for each contact and one for each row");
  require_usable("joint_changes", output.joint_changes);
  require_usable("joint_corrections", output.joint_corrections);
  if (output.joint_changes.empty()) return;
  require_fit("joint_corrections", output.joint_corrections, output.joint_changes.size(),
              "joint_changes");
}

template <class T>
void validate(const Input<T>& input, std::size_t freedoms, int threads) {
  require_sound("bodies", input.bodies, input, threads);
  require_sound("contacts", input.contacts, input, threads);
  require_sound("rows", input.rows, input, threads);
  require_sound_links(input, freedoms);
}

template void validate(const StepInput<float>&, const StepOutput<float>&, const Device&);
template void validate(const StepInput<double>&, const StepOutput<double>&, const Device&);
template void validate(const Input<float>&, std::size_t, int);
template void validate(const Input<double>&, std::size_t, int);

}  // namespace stiction::step
