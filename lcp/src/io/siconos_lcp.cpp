#include <algorithm>
#include <utility>

#include "io/readers.hpp"

namespace stiction::io {
namespace {

constexpr std::int64_t kDenseStorage = 0;
constexpr std::int64_t kBlockStorage = 1;

/// The rows or columns from `begin` up to, and without, `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

void read_sizes(Scanner& text, std::int64_t size) {
  text.integer("the number of rows", size, size);
  text.integer("the number of columns", size, size);
}

void read_block(Scanner& text, Range rows, Range columns, MatrixBuilder& matrix) {
  if (rows.begin == rows.end) return;
  text.require_room(
      static_cast<double>(rows.end - rows.begin) * static_cast<double>(columns.end - columns.begin),
      "M");
  for (std::int64_t column = columns.begin; column < columns.end; ++column) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      matrix.add(row, column, text.real("an entry of M"));
    }
  }
}

/// Reads where each of `count` consecutive ranges ends. Together they cover 0 to `total`.
std::vector<Range> read_partition(Scanner& text, std::int64_t count, std::int64_t total,
                                  std::string_view what) {
  if (count == 0 && total != 0) text.fail("{} must reach {}, but none is given", what, total);
  std::vector<Range> ranges;
  for (std::int64_t begin = 0; std::ssize(ranges) < count; begin = ranges.back().end) {
    const bool last = std::ssize(ranges) + 1 == count;
    ranges.push_back({begin, text.integer(what, last ? total : begin, total)});
  }
  return ranges;
}

std::vector<std::int64_t> read_block_columns(Scanner& text, Range blocks, std::int64_t count) {
  if (blocks.end - blocks.begin > count) {
    text.fail("a block row has {} blocks, but only {} columns", blocks.end - blocks.begin, count);
  }
  std::vector<std::int64_t> columns;
  for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
    columns.push_back(text.integer("a block's column", 0, count - 1));
  }
  std::vector<std::int64_t> sorted = columns;
  std::sort(sorted.begin(), sorted.end());
  const auto repeated = std::adjacent_find(sorted.begin(), sorted.end());
  if (repeated != sorted.end()) text.fail("a block row has two blocks in column {}", *repeated);
  return columns;
}

/// Compressed block rows. The list of starts may stop before block rows that are empty.
void read_blocks(Scanner& text, std::int64_t size, MatrixBuilder& matrix) {
  const std::int64_t blocks = text.integer("the number of blocks", 0, kMaxDimension);
  const std::int64_t block_rows = text.integer("the number of block rows", 0, size);
  const std::int64_t block_columns = text.integer("the number of block columns", 0, size);
  const auto rows = read_partition(text, block_rows, size, "a cumulative row size");
  const auto columns = read_partition(text, block_columns, size, "a cumulative column size");

  const std::int64_t starts = text.integer("the number of block row starts", 1, block_rows + 1);
  text.integer("the number of block column indices", blocks, blocks);
  text.integer("the first block row's start", 0, 0);
  std::vector<std::vector<std::int64_t>> pattern;
  for (const Range row : read_partition(text, starts - 1, blocks, "a block row's start")) {
    pattern.push_back(read_block_columns(text, row, block_columns));
  }

  std::int64_t number = 0;
  for (std::size_t row = 0; row < pattern.size(); ++row) {
    for (const std::int64_t column : pattern[row]) {
      text.integer("the block's number", number, number);
      read_block(text, rows[row], columns[static_cast<std::size_t>(column)], matrix);
      ++number;
    }
  }
}

}  // namespace

StoredProblem read_siconos_lcp(Scanner& text) {
  const std::int64_t size = text.integer("the size of the LCP", 0, kMaxDenseRows);
  const std::int64_t storage =
      text.integer("the storage code of a Siconos LCP", kDenseStorage, kBlockStorage);
  read_sizes(text, size);

  MatrixBuilder matrix("M", size, size);
  if (storage == kDenseStorage) {
    read_sizes(text, size);
    read_block(text, {0, size}, {0, size}, matrix);
  } else {
    read_blocks(text, size, matrix);
  }

  text.require_room(static_cast<double>(size), "q");
  std::vector<double> q(static_cast<std::size_t>(size));
  for (double& value : q) value = text.real("an entry of q");

  StoredProblem problem{.form = LocalForm{std::move(matrix).finish(), std::move(q)}};
  // Free text may follow q, but a number there suggests that the header's size is wrong.
  if (parse_number(text.peek())) {
    problem.notices.push_back(fmt::format(
        "the text after q is ignored, but it begins with the number {:.40}", text.peek()));
  }
  return problem;
}

}  // namespace stiction::io
