#include "fronts/plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace stiction::kernels::fronts {
namespace {

using cpu::factor::kNone;

/// A tile's task, beside its products, costs as much as this many multiplications.
constexpr double kCostPerTile = 3.0 * kTile * kTileEntries;

/// One warp adds a tile's children in turn, and so many take as long as a step.
constexpr int kChildrenPerStep = 16;

double cost_in_tiles(int width, int height) {
  const double tiles = tiles_for(width) + tiles_for(height);
  return kCostPerTile * tiles * tiles +
         2 * cpu::factor::multiplications_of(width, kTile * tiles_for(height));
}

/// Orders the items by their keys, which are below `keys`, and returns where each key starts.
/// `for_each(visit)` calls `visit(key, item)`.
template <class Item, class ForEach>
std::vector<int> sort_by_key(int keys, const ForEach& for_each, std::vector<Item>& sorted) {
  std::vector<int> starts(keys + 2);
  for_each([&](int key, const Item& /*item*/) { ++starts[key + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted.resize(starts.back());
  for_each([&](int key, const Item& item) { sorted[starts[key + 1]++] = item; });
  starts.pop_back();
  return starts;
}

/// A block of the matrix, in the padded rows and columns of the front that it is added to.
struct PlacedBlock {
  int front = 0;
  int row = 0;
  int column = 0;
  int rows = 0;
  int columns = 0;
  std::int64_t values = 0;

  /// Calls `visit(tile, piece)`.
  template <class Visit>
  void for_each_piece(const Front& own, const Visit& visit) const {
    const auto narrow = [](int value) { return static_cast<std::uint8_t>(value); };
    for (int i = row, i_end = 0; i < row + rows; i = i_end) {
      i_end = std::min(row + rows, (i / kTile + 1) * kTile);
      for (int j = column, j_end = 0; j < column + columns; j = j_end) {
        j_end = std::min(column + columns, (j / kTile + 1) * kTile);
        visit(own.first_tile + i / kTile * own.tiles + j / kTile,
              Piece{values + std::int64_t{i - row} * columns + (j - column), columns,
                    narrow(i % kTile), narrow(j % kTile), narrow(i_end - i), narrow(j_end - j)});
      }
    }
  }
};

/// Goes through the fronts in their order, and finds the rows and the blocks of each.
class FrontWalk {
 public:
  FrontWalk(const cpu::BlockGraph& graph, const cpu::factor::Supernodes& supernodes)
      : graph_(graph),
        supernodes_(supernodes),
        first_rows_(graph.nodes()),
        values_(graph.blocks()),
        turns_(graph.nodes(), kNone),
        last_seen_(supernodes.order.size(), kNone),
        later_turns_(supernodes.list.size()) {
    std::exclusive_scan(graph.widths.begin(), graph.widths.end(), first_rows_.begin(), 0);
    local_rows.resize(std::reduce(graph.widths.begin(), graph.widths.end()));
    blocks.reserve(graph.blocks());
    for (int turn = 0; turn < std::ssize(supernodes.order); ++turn) {
      turns_[supernodes.order[turn]] = turn;
    }
    std::int64_t next = 0;
    for (int node = 0; node < graph.nodes(); ++node) {
      for (int at = graph.starts[node]; at < graph.starts[node + 1]; ++at) {
        values_[at] = next;
        next += std::int64_t{graph.widths[node]} * graph.widths[graph.neighbours[at]];
      }
    }
  }

  /// A front's update has the later neighbours of its own nodes, and what is left of its
  /// children's.
  void find_rows(int index, const Front& front, std::span<const int> children, int* rows) {
    const int end = supernodes_.list[index].end;
    std::vector<int>& later = later_turns_[index];
    const auto add_if_later = [&](int turn) {
      if (turn >= end && std::exchange(last_seen_[turn], index) != index) later.push_back(turn);
    };
    for (const int node : nodes_of(index)) {
      for (const int other : graph_.neighbours_of(node)) add_if_later(turns_[other]);
    }
    for (const int child : children) {
      for (const int turn : std::exchange(later_turns_[child], {})) add_if_later(turn);
    }
    std::ranges::sort(later);

    int next = 0;
    const auto place = [&](int node) {
      for (int k = 0; k < graph_.widths[node]; ++k, ++next) {
        rows[next] = first_rows_[node] + k;
        local_rows[rows[next]] = next;
      }
    };
    for (const int node : nodes_of(index)) place(node);
    next = front.pivots * kTile;
    for (const int turn : later) place(supernodes_.order[turn]);
  }

  /// Once the front has its rows.
  void find_blocks(int index, cpu::Poller& poller) {
    const int end = supernodes_.list[index].end;
    const int begin = first_turn(index);
    for (const int node : nodes_of(index)) {
      if (poller.stops_after(graph_.degree(node))) return;
      for (const int other : graph_.neighbours_of(node)) {
        if (turns_[other] >= begin) add_block(index, node, other);
        if (turns_[other] >= end) add_block(index, other, node);
      }
    }
  }

  /// Of each row of the matrix in the last front: its padded row there.
  std::vector<int> local_rows;
  std::vector<PlacedBlock> blocks;

 private:
  [[nodiscard]] int first_turn(int index) const {
    return index == 0 ? 0 : supernodes_.list[index - 1].end;
  }

  [[nodiscard]] std::span<const int> nodes_of(int index) const {
    return std::span(supernodes_.order)
        .first(supernodes_.list[index].end)
        .subspan(first_turn(index));
  }

  void add_block(int index, int row, int column) {
    const std::span<const int> own = graph_.neighbours_of(row);
    const auto at = graph_.starts[row] + (std::ranges::lower_bound(own, column) - own.begin());
    blocks.push_back({index, local_rows[first_rows_[row]], local_rows[first_rows_[column]],
                      graph_.widths[row], graph_.widths[column], values_[at]});
  }

  cpu::BlockGraph graph_;
  const cpu::factor::Supernodes& supernodes_;
  /// Where each node's rows, and each block's values, begin.
  std::vector<int> first_rows_;
  std::vector<std::int64_t> values_;
  /// A node's turn is its place in the order of elimination.
  std::vector<int> turns_;
  std::vector<int> last_seen_;
  std::vector<std::vector<int>> later_turns_;
};

}  // namespace

Plan::Plan(const cpu::BlockGraph& graph, std::span<const int> order, cpu::Poller& poller)
    : supernodes_(cpu::factor::supernodes_in_order(graph, {order.begin(), order.end()},
                                                   cost_in_tiles, poller)) {
  const auto count = static_cast<int>(supernodes_.list.size());
  fronts.resize(count);
  first_steps_.assign(count, 0);
  constexpr int kMostIndex = std::numeric_limits<int>::max() / (2 * kTile);
  for (int index = 0; index < count && fits_; ++index) {
    const auto [width, height, parent, end] = supernodes_.list[index];
    Front& front = fronts[index];
    front.width = width;
    front.height = height;
    front.pivots = tiles_for(width);
    front.tiles = front.pivots + tiles_for(height);
    front.parent = parent;
    front.first_strip = static_cast<int>(strip_count_);
    front.first_tile = static_cast<int>(tile_count_);
    strip_count_ += front.tiles;
    tile_count_ += 1.0 * front.tiles * front.tiles;
    start_count_ += front.children * (front.tiles + 1.0);
    fits_ = tile_count_ < kMostIndex && start_count_ < kMostIndex;
    if (!fits_) break;
    front.factors = values;
    front.update =
        values + std::int64_t{kTileEntries} * front.pivots * (2 * front.tiles - front.pivots);
    values = front.update + (std::int64_t{height} * height + kTile - 1) / kTile * kTile;
    matrix_rows += width;
    const int finish = first_steps_[index] + front.pivots + 1 + front.children / kChildrenPerStep;
    steps = std::max(steps, finish);
    if (parent == kNone) continue;
    first_steps_[parent] = std::max(first_steps_[parent], finish);
    fronts[parent].awaited += tiles_for(height) * tiles_for(height);
    ++fronts[parent].children;
  }
  for (int node = 0; node < graph.nodes(); ++node) {
    for (const int other : graph.neighbours_of(node)) {
      entries += std::int64_t{graph.widths[node]} * graph.widths[other];
      piece_count_ += (tiles_for(graph.widths[node]) + 1.0) * (tiles_for(graph.widths[other]) + 1);
    }
  }
  fits_ = fits_ && piece_count_ < std::numeric_limits<int>::max();
}

double Plan::bytes() const {
  // A padded row has its two entries here, and a slot for each substitution.
  constexpr double kBytesPerRow = 40;
  return sizeof(double) * static_cast<double>(values + entries) +
         static_cast<double>(fronts.size()) * (sizeof(Front) + sizeof(Child)) +
         tile_count_ * (sizeof(Task) + sizeof(int)) + start_count_ * sizeof(int) +
         piece_count_ * sizeof(Piece) + strip_count_ * kTile * kBytesPerRow;
}

void Plan::fill(const cpu::BlockGraph& graph, cpu::Poller& poller) {
  const auto count = static_cast<int>(fronts.size());
  const auto for_each_child = [&](const auto& visit) {
    for (int index = 0; index < count; ++index) {
      if (fronts[index].parent != kNone) visit(fronts[index].parent, index);
    }
  };
  const std::vector<int> starts = sort_by_key(count, for_each_child, child_fronts_);
  for (int index = 0; index < count; ++index) fronts[index].first_child = starts[index];
  find_rows(graph, poller);
  if (!poller.has_stopped()) find_tasks(poller);
}

/// `local_rows` has the padded row in this front of each of its rows of the matrix.
void Plan::link_children(const Front& front, std::span<const int> local_rows) {
  for (int at = front.first_child; at < front.first_child + front.children; ++at) {
    const Front& child = fronts[child_fronts_[at]];
    const int first_row = (child.first_strip + child.pivots) * kTile;
    children.push_back(
        {child.update, child.height, first_row, static_cast<int>(child_starts.size())});
    for (int i = 0, row = 0; i <= front.tiles; ++i) {
      child_starts.push_back(row);
      for (; row < child.height && local_rows[rows[first_row + row]] / kTile == i; ++row) {
        places[first_row + row] =
            static_cast<std::uint8_t>(local_rows[rows[first_row + row]] % kTile);
      }
    }
  }
}

void Plan::find_rows(const cpu::BlockGraph& graph, cpu::Poller& poller) {
  FrontWalk walk(graph, supernodes_);
  rows.assign(static_cast<std::size_t>(strip_count_) * kTile, -1);
  places.assign(rows.size(), 0);
  for (int index = 0; index < std::ssize(fronts); ++index) {
    const Front& front = fronts[index];
    walk.find_rows(index, front,
                   std::span(child_fronts_).subspan(front.first_child, front.children),
                   &rows[std::size_t{kTile} * front.first_strip]);
    link_children(front, walk.local_rows);
    walk.find_blocks(index, poller);
    if (poller.stops_after(std::int64_t{kTile} * front.tiles * (front.children + 1))) return;
  }
  const auto for_each_piece = [&](const auto& visit) {
    for (const PlacedBlock& block : walk.blocks) block.for_each_piece(fronts[block.front], visit);
  };
  piece_starts = sort_by_key(static_cast<int>(tile_count_), for_each_piece, pieces);
}

// Tasks are listed by the step in which they could be done, given any number of warps.
void Plan::find_tasks(cpu::Poller& poller) {
  const auto for_each_front = [&](const auto& work) {
    for (int index = 0; index < std::ssize(fronts); ++index) {
      if (poller.stops_after(std::int64_t{fronts[index].tiles} * fronts[index].tiles)) return;
      work(fronts[index], [&, index](const auto& visit, int i, int j) {
        visit(first_steps_[index] + std::min({i, j, fronts[index].pivots}),
              Task{index, static_cast<std::uint16_t>(i), static_cast<std::uint16_t>(j)});
      });
    }
  };
  // Within a step the diagonal tile comes first, and then those that the next one needs.
  const auto for_each_tile = [&](const auto& visit) {
    for_each_front([&](const Front& front, const auto& list) {
      for (int i = 0; i < front.tiles; ++i) {
        for (int j = 0; j < i; ++j) {
          list(visit, i, j);
          list(visit, j, i);
        }
        list(visit, i, i);
      }
    });
  };
  const auto for_each_strip = [&](const auto& visit) {
    for_each_front([&](const Front& front, const auto& list) {
      for (int i = 0; i < front.tiles; ++i) list(visit, i, i);
    });
  };
  sort_by_key(steps, for_each_tile, tiles);
  sort_by_key(steps, for_each_strip, strips);
}

}  // namespace stiction::kernels::fronts
