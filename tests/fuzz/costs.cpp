#include <cmath>

#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"
#include "stiction/kernels/assignment.hpp"
#include "stiction/lcp/cost_file.hpp"

namespace stiction::fuzz {

bool costs(std::string_view input) {
  if (input.empty()) return false;
  // With '@', everything is left to the reader.
  const auto is_set = [choices = static_cast<unsigned char>(input.front())](unsigned bit) {
    return (choices >> bit & 1U) != 0;
  };
  io::CostReadOptions options{.maximize = is_set(0), .max_unpacked_bytes = kMaxUnpackedBytes};
  if (is_set(1)) options.header = is_set(2);
  if (is_set(3)) options.labels = is_set(4);
  const auto path = scratch_file(is_set(5) ? "costs.txt" : "costs.csv", input.substr(1));

  const auto file = unless_refused([&] { return io::read_costs(path, options); });
  if (!file) return false;
  require_printable(file->notices);
  require(file->costs.size() == file->rows * file->columns, "each pair has a cost");
  require(file->row_names.empty() || file->row_names.size() == file->rows, "all rows have names");
  require(file->column_names.empty() || file->column_names.size() == file->columns,
          "all columns have names");
  for (const double cost : file->costs) {
    require(std::abs(cost) <= kMaxCost || (std::isinf(cost) && (cost > 0 || options.maximize)),
            "a cost is within the limit, or forbids its pair");
  }
  return true;
}

}  // namespace stiction::fuzz
