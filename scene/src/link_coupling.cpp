#include "link_coupling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "math/scalar.hpp"

namespace stiction {
namespace {

using Vector = Vector3<double>;
using Block = std::array<double, 9>;

/// What a link's twist adds to the three rows of a contact on it: those of v + ω × r.
Vector rows_of(const Contact<double>& contact, const RigidBody<double>& link,
               const Twist<double>& twist) {
  using kernels::math::dot;
  const Vector arm = kernels::math::minus(contact.point, link.centre);
  const Vector velocity =
      kernels::math::plus(twist.linear, kernels::math::cross(twist.angular, arm));
  return {dot(contact.normal, velocity) / std::sqrt(dot(contact.normal, contact.normal)),
          dot(contact.tangents[0], velocity), dot(contact.tangents[1], velocity)};
}

/// One end of a contact that lies on a link, with a column of J G and of J G M⁻¹ for each freedom.
struct Touch {
  int contact;
  double sign;
  std::vector<Vector> jacobian{};
  std::vector<Vector> response{};
};

/// For each articulation.
std::vector<std::vector<Touch>> touches_of(const BodyProblem<double>& problem) {
  std::map<int, std::size_t> owners;
  for (std::size_t i = 0; i < problem.articulations.size(); ++i) {
    const Slice links = problem.articulations.data()[i].links;
    for (int link = 0; link < links.count; ++link) owners[links.first + link] = i;
  }

  std::vector<std::vector<Touch>> touches(problem.articulations.size());
  const auto add_end = [&](int index, int body, double sign) {
    const auto owner = owners.find(body);
    if (owner == owners.end()) return;
    const Articulation& articulation = problem.articulations.data()[owner->second];
    const Contact<double>& contact = problem.contacts.data()[index];
    const RigidBody<double>& link = problem.bodies.data()[body];
    const int freedoms = articulation.freedoms.count;
    const int first = articulation.first_column + (body - articulation.links.first) * freedoms;
    Touch touch{index, sign};
    for (int j = 0; j < freedoms; ++j) {
      const LinkColumn<double>& column = problem.columns.data()[first + j];
      touch.jacobian.push_back(rows_of(contact, link, column.jacobian));
      touch.response.push_back(rows_of(contact, link, column.response));
    }
    touches[owner->second].push_back(std::move(touch));
  };
  for (int i = 0; i < std::ssize(problem.contacts); ++i) {
    add_end(i, problem.contacts.data()[i].a, 1);
    add_end(i, problem.contacts.data()[i].b, -1);
  }
  return touches;
}

// W_cd += (J_c G) M⁻¹ (J_d G)ᵀ
void add_product(const Touch& c, const Touch& d, Block& block) {
  for (std::size_t j = 0; j < c.jacobian.size(); ++j) {
    for (int entry = 0; entry < 9; ++entry) {
      block[entry] += c.sign * d.sign * c.jacobian[j][entry / 3] * d.response[j][entry % 3];
    }
  }
}

}  // namespace

void add_link_coupling(const BodyProblem<double>& problem, SparseFrictionArrays<double>& arrays) {
  std::vector<std::map<int, Block>> rows(problem.contacts.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t k = arrays.row_starts[row]; std::cmp_less(k, arrays.row_starts[row + 1]);
         ++k) {
      std::copy_n(&arrays.values[9 * k], 9, rows[row][arrays.columns[k]].begin());
    }
  }
  for (const std::vector<Touch>& touches : touches_of(problem)) {
    for (const Touch& c : touches) {
      for (const Touch& d : touches) add_product(c, d, rows[c.contact][d.contact]);
    }
  }

  arrays.row_starts = {0};
  arrays.columns.clear();
  arrays.values.clear();
  for (const auto& row : rows) {
    for (const auto& [column, block] : row) {
      arrays.columns.push_back(column);
      arrays.values.insert(arrays.values.end(), block.begin(), block.end());
    }
    arrays.row_starts.push_back(static_cast<int>(arrays.columns.size()));
  }
}

}  // namespace stiction
