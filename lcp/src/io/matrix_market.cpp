#include <array>
#include <utility>

#include "io/readers.hpp"

namespace stiction::io {
namespace {

enum class Storage : std::uint8_t { coordinate, array };
enum class Field : std::uint8_t { numbers, pattern };
enum class Symmetry : std::uint8_t { general, symmetric, skew };

constexpr auto kStorages = std::to_array<Spelling<Storage>>(
    {{"coordinate", Storage::coordinate}, {"array", Storage::array}});
constexpr auto kFields = std::to_array<Spelling<Field>>({{"real", Field::numbers},
                                                         {"double", Field::numbers},
                                                         {"integer", Field::numbers},
                                                         {"unsigned-integer", Field::numbers},
                                                         {"pattern", Field::pattern}});
constexpr auto kSymmetries =
    std::to_array<Spelling<Symmetry>>({{"general", Symmetry::general},
                                       {"symmetric", Symmetry::symmetric},
                                       {"hermitian", Symmetry::symmetric},
                                       {"skew-symmetric", Symmetry::skew}});

/// More than any file holds, and exact as a double.
constexpr std::int64_t kMaxEntries = std::int64_t{1} << 52U;

struct Header {
  Storage storage = Storage::coordinate;
  Field field = Field::numbers;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< Only a coordinate file states it.
};

/// The format is one of lines. Holding a file to them keeps a gap from shifting what follows.
void continue_line(const Scanner& text, std::string_view what) {
  if (text.at_line_end()) text.fail("the line ends too early: expected {}", what);
}

void end_line(const Scanner& text) {
  if (!text.at_line_end()) text.fail("expected the end of the line, found {}", quote(text.peek()));
}

template <class Meaning, std::size_t kCount>
Meaning read_keyword(Scanner& text, const std::array<Spelling<Meaning>, kCount>& keywords,
                     std::string_view what) {
  continue_line(text, what);
  const std::string_view word = text.word(what);
  if (const std::optional<Meaning> meaning = meaning_of(word, keywords)) return *meaning;
  text.fail("expected {}, found {}", what, quote(word));
}

std::int64_t integer_on_line(Scanner& text, std::string_view what, std::int64_t least,
                             std::int64_t most) {
  continue_line(text, what);
  return text.integer(what, least, most);
}

Header read_header(Scanner& text, std::int64_t longest_side) {
  text.word("the banner");
  const std::string_view object = text.word("'matrix'");
  if (!is_keyword(object, "matrix")) text.fail("expected 'matrix', found {}", quote(object));
  Header header;
  header.storage = read_keyword(text, kStorages, "'coordinate' or 'array'");
  header.field = read_keyword(text, kFields, "'real', 'integer' or 'pattern'");
  header.symmetry = read_keyword(text, kSymmetries, "'general', 'symmetric' or 'skew-symmetric'");
  if (header.storage == Storage::array && header.field == Field::pattern) {
    text.fail("an array cannot be a pattern");
  }
  text.set_comment_marks("%#");
  end_line(text);

  header.rows = text.integer("the number of rows", 0, longest_side);
  header.columns = integer_on_line(text, "the number of columns", 0, longest_side);
  if (header.storage == Storage::coordinate) {
    header.entries = integer_on_line(text, "the number of entries", 0, kMaxEntries);
  }
  end_line(text);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    text.fail("a symmetric matrix must be square, not {} x {}", header.rows, header.columns);
  }
  return header;
}

void add_with_mirror(MatrixBuilder& matrix, Symmetry symmetry, std::int64_t i, std::int64_t j,
                     double value) {
  matrix.add(i, j, value);
  if (symmetry != Symmetry::general && i != j) {
    matrix.add(j, i, symmetry == Symmetry::skew ? -value : value);
  }
}

void read_coordinates(Scanner& text, const Header& header, MatrixBuilder& matrix) {
  text.require_room(static_cast<double>(header.entries), "the matrix");
  bool seen_lower = false;
  bool seen_upper = false;
  for (std::int64_t entry = 0; entry < header.entries; ++entry) {
    const std::int64_t row = text.integer("a row index", 1, header.rows);
    const std::int64_t column = integer_on_line(text, "a column index", 1, header.columns);
    double value = 1;
    if (header.field == Field::numbers) {
      continue_line(text, "a value");
      value = text.real("a value");
    }
    end_line(text);

    seen_lower = seen_lower || row > column;
    seen_upper = seen_upper || row < column;
    if (header.symmetry != Symmetry::general && seen_lower && seen_upper) {
      text.fail("a symmetric file holds one triangle, but this has both; declare it 'general'");
    }
    if (header.symmetry == Symmetry::skew && row == column && value != 0) {
      text.fail("the diagonal of a skew-symmetric matrix must be 0, not {}", value);
    }
    add_with_mirror(matrix, header.symmetry, row - 1, column - 1, value);
  }
}

std::int64_t first_stored_row(Symmetry symmetry, std::int64_t column) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew ? column + 1 : column;
}

void read_array(Scanner& text, const Header& header, MatrixBuilder& matrix) {
  if (header.rows == 0) return;
  for (std::int64_t column = 0; column < header.columns; ++column) {
    for (auto row = first_stored_row(header.symmetry, column); row < header.rows; ++row) {
      add_with_mirror(matrix, header.symmetry, row, column, text.real("a value"));
      // Rows typed out as lines would otherwise be read as columns.
      if (!text.at_line_end()) text.fail("an array holds one value a line, column by column");
    }
  }
}

}  // namespace

bool at_matrix_market(const Scanner& text) {
  // printf turns the banner's %% into %, and many files were written so.
  return is_keyword(text.peek(), "%%matrixmarket") || is_keyword(text.peek(), "%matrixmarket");
}

SparseMatrix read_matrix_market(Scanner& text, std::int64_t longest_side) {
  const Header header = read_header(text, longest_side);
  MatrixBuilder matrix("the matrix", header.rows, header.columns);
  if (header.storage == Storage::coordinate) {
    read_coordinates(text, header, matrix);
  } else {
    read_array(text, header, matrix);
  }
  if (!text.peek().empty()) {
    text.fail("found {} after the last entry that the header promises", quote(text.word("")));
  }
  return std::move(matrix).finish();
}

}  // namespace stiction::io
