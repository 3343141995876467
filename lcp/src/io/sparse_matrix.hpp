#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace stiction::io {

/// The most rows or columns of a stored matrix. FCLIB's own indices have 32 bits.
inline constexpr std::int64_t kMaxDimension = std::numeric_limits<std::int32_t>::max();

struct Entry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  double value = 0;
};

/// Finite nonzero entries, at most one for a place, sorted by column and then by row. It takes no
/// memory for an empty column, so the size that a header claims costs nothing.
struct SparseMatrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<Entry> entries{};
};

/// A stable sort in linear time. It refuses the matrix called `name` if there is no room for it.
void sort_by_column(std::vector<Entry>& entries, std::size_t columns, std::string_view name);

/// Collects entries in any order. Those in the same place add up.
class MatrixBuilder {
 public:
  MatrixBuilder(std::string name, std::int64_t rows, std::int64_t columns);

  /// The reader has checked the indices, since only it can say where a bad one stands.
  void add(std::int64_t row, std::int64_t column, double value);

  SparseMatrix finish() &&;

 private:
  std::string name_;
  SparseMatrix matrix_;
};

}  // namespace stiction::io
