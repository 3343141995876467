#include <span>
#include <string>
#include <utility>

#include "available_memory.hpp"
#include "io/readers.hpp"
#include "io/refuse.hpp"
#include "io/text_file.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {
namespace {

std::vector<double> as_vector(const SparseMatrix& matrix, std::size_t size) {
  const bool is_column = matrix.rows == size && matrix.columns == 1;
  const bool is_row = matrix.rows == 1 && matrix.columns == size;
  if (!is_column && !is_row) {
    refuse("holds a {} x {} matrix, but the problem needs a vector of {}", matrix.rows,
           matrix.columns, size);
  }
  require_memory(sizeof(double) * static_cast<double>(size), "the vector");
  std::vector<double> values(size);
  for (const Entry& entry : matrix.entries) {
    values[is_column ? entry.row : entry.column] = entry.value;
  }
  return values;
}

std::vector<double> read_plain_numbers(Scanner& text, std::size_t size) {
  text.set_comment_marks("#%");
  // A spreadsheet's row or column. A decimal comma splits its number, and so fails the count.
  text.set_separators(",;\"");
  std::vector<double> values;
  std::size_t count = 0;
  for (; !text.peek().empty(); ++count) {
    const double value = text.real("a number");
    if (count < size) values.push_back(value);
  }
  if (count != size) {
    refuse(
        "has length {}, but the problem needs a vector of {} ({})", count, size,
        count > size ? "a comma separates numbers" : "empty cells and text from # on do not count");
  }
  return values;
}

}  // namespace

std::vector<double> read_vector(const std::filesystem::path& path, std::size_t size,
                                std::size_t max_unpacked_bytes) {
  return naming_file(path, [&] {
    Scanner text(load_text(path, max_unpacked_bytes));
    return at_matrix_market(text) ? as_vector(read_matrix_market(text), size)
                                  : read_plain_numbers(text, size);
  });
}

std::vector<double> read_vector(const std::filesystem::path& path, std::size_t size) {
  return read_vector(path, size, ReadOptions{}.max_unpacked_bytes);
}

void write_vector(const std::filesystem::path& path, VectorView<const double> values) {
  naming_file(path, [&] {
    require_on_host(values, "the vector");
    std::string lines;
    for (const double value : std::span(values.data(), values.size())) {
      lines += fmt::format("{}\n", value);
    }
    write_text(path, [&] { return std::exchange(lines, {}); });
  });
}

}  // namespace stiction::io
