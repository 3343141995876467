#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::io {

struct CostReadOptions {
  /// Whether a table's first row, and its first column, hold names. Unset, their contents decide,
  /// and a table whose numbers there may be either names or costs is refused.
  std::optional<bool> header{};
  std::optional<bool> labels{};
  /// Whether -inf, too, marks a forbidden pair.
  bool maximize = false;
  /// The most text that a gzip file may expand to.
  std::size_t max_unpacked_bytes = std::size_t{1} << 30;
};

/// The costs of an assignment problem.
struct CostFile {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<double> costs{};  ///< Row by row.
  /// Each is empty if the file has none.
  std::vector<std::string> row_names{};
  std::vector<std::string> column_names{};
  /// What was left out or assumed, in words for the file's user.
  std::vector<std::string> notices{};

  [[nodiscard]] MatrixView<double> view() const& {
    return {costs.data(), rows, columns, Layout::row_major};
  }
  void view() const&& = delete;
};

/// Reads a table as spreadsheets save it, or the OR-Library form; see docs/formats.md. Throws an
/// InputError that names the file, and the row and column of a bad cost. Link `stiction::io`.
CostFile read_costs(const std::filesystem::path& path, const CostReadOptions& options = {});

}  // namespace stiction::io
