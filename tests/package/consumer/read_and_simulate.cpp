#include <cmath>
#include <stiction/lcp/contact_solver.hpp>
#include <stiction/lcp/io.hpp>
#include <stiction/scene/built_in.hpp>
#include <stiction/scene/bullet_solver.hpp>
#include <vector>

namespace {

bool solves_a_file() {
  const auto problem = stiction::io::read_contact_problem("consumer/small.dat").dense<double>();
  std::vector<double> z(2);
  stiction::ContactSolver<double>(stiction::Device::cpu())
      .solve(std::get<stiction::Lcp<double>>(problem.view()), z);
  return std::hypot(z[0] - 2, z[1] - 1) < 1e-5;
}

bool holds_a_tower() {
  stiction::BulletSolver solver;
  stiction::Scene scene = stiction::make_scene("tower", {.size = 3});
  scene.set_solver(&solver);
  const btCollisionObjectArray& bodies = scene.world().getCollisionObjectArray();
  const btVector3& top = bodies[bodies.size() - 1]->getWorldTransform().getOrigin();
  const btVector3 start = top;
  for (int step = 0; step < 60; ++step) scene.step();
  return top.distance(start) < 0.05;
}

}  // namespace

bool finds_the_answer() { return solves_a_file() && holds_a_tower(); }
