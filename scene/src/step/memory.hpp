#pragma once

// What one step hands on to the next. It holds forces, so that the step's length may change.

#include <vector>

#include "step/contact_memory.hpp"
#include "step/key_table.hpp"

namespace stiction::step {

struct StepMemory {
  struct OfGroup {
    Key key{};
    Slice constraints{};
    int island = -1;
    int age = 0;
    double tension = 0;
    std::array<int, 2> nodes{};
  };

  /// The Jacobian is at the group's first body that moves.
  struct OfRow {
    Motion jacobian{};
    double force = 0;
    double error = 0;
  };

  KeyTable table;
  std::vector<OfGroup> groups;
  std::vector<KeptContact> contacts;
  std::vector<OfRow> rows;
  std::vector<IslandHistory> islands;
};

/// Sets the group's `earlier`, `age` and `tension`. `index` is its place among this step's groups.
void find_earlier(const StepMemory& memory, int index, double seconds, Group& group);

/// Sets the remembered impulses of a group of rows that has an earlier one.
void recall_rows(const StepMemory& memory, const Group& group, Problem& problem);

/// Gives the island the history of its oldest group, and its bodies their nodes.
void recall(const StepMemory& memory, const Group& oldest, Island& island, Problem& problem);

/// The table is already this step's.
void remember(Problem& problem, StepMemory& memory);

}  // namespace stiction::step
