#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "io/mps/draft.hpp"
#include "io/mps/keywords.hpp"
#include "io/mps/lines.hpp"
#include "io/readers.hpp"
#include "io/refuse.hpp"
#include "io/text_file.hpp"
#include "io/words.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::io {
namespace {

constexpr std::size_t kMostReservedBytes = std::size_t{1} << 27;

std::string_view unquoted(std::string_view word) {
  const bool quoted =
      word.size() > 2 && word.front() == word.back() && (word[0] == '\'' || word[0] == '"');
  return quoted ? word.substr(1, word.size() - 2) : word;
}

bool is_quadratic(Section section) {
  return section == Section::triangle || section == Section::square;
}

template <class Element>
void append_in_limit(std::vector<Element>& elements, const Element& element,
                     std::string_view what) {
  if (elements.size() == kMaxProgramElements) {
    refuse("{} holds more than {} elements, which is the limit", what, kMaxProgramElements);
  }
  append(elements, element, what);
}

/// Free format separates words by white space. Fixed format gives each its columns of the line, so
/// that a name may hold spaces.
enum class MpsFormat : std::uint8_t { free, fixed };

/// Reads a text in one format. Each method takes the current line, and throws LineError.
class MpsReader {
 public:
  MpsReader(std::string_view text, MpsFormat format) : line_(text), format_(format) {
    // Room that stays unused costs no memory, whereas growing copies and touches twice as much.
    const std::size_t room = std::min(text.size(), kMostReservedBytes);
    draft_.entries.reserve(room / sizeof(Entry));
    draft_.columns.reserve(room / sizeof(DraftColumn));
  }

  ProgramDraft read() && {
    while (section_ != Section::end || continues_after_end()) {
      if (!line_.next()) line_.fail("the file ends too early: expected ENDATA");
      const Section opened = heading();
      if (opened != Section::end && line_.is_unfinished() && section_ != Section::none) {
        line_.fail("the file ends too early: expected ENDATA");
      }
      opened == Section::none ? read_data() : open(opened);
    }
    return std::move(draft_);
  }

 private:
  /// The section that the line opens, if any. Free format need not indent its data, and a set of
  /// right-hand sides is often called RHS, so a heading is also known by its few words.
  [[nodiscard]] Section heading() const {
    const bool in_preamble = section_ < Section::rows;
    if (!in_preamble && line_.is_indented() && line_.size() > 1) return Section::none;
    const Section section = meaning_of(line_[0], kSections).value_or(Section::none);
    const bool is_data =
        (section == Section::rhs || section == Section::ranges || section_ == Section::columns) &&
        line_.size() > 2 && parse_number(line_[2]);
    return is_data ? Section::none : section;
  }

  void open(Section section) {
    if (section == Section::unsupported) {
      line_.fail("the section {} is not supported: it is no part of a linear or quadratic program",
                 quote(line_[0]));
    }
    if (has_seen(section) || (is_quadratic(section) && has_quadratic_section())) {
      line_.fail("the section {} repeats an earlier one", quote(line_[0]));
    }
    if (section > Section::rows && !has_seen(Section::rows)) line_.fail("expected ROWS first");
    if (section > Section::columns && !has_seen(Section::columns)) {
      line_.fail("expected COLUMNS first");
    }
    seen_ |= 1U << static_cast<unsigned>(section);
    section_ = section;
    set_ = {};
    other_sets_noted_ = false;
    if (section == Section::columns) require_named_objective();
    if (section == Section::rows) {
      draft_.commented_sense = meaning_of(line_.commented_sense(), kSenses);
    }
    if (is_quadratic(section)) draft_.one_triangle = section == Section::triangle;
    if (line_.size() > 1) read_heading_argument();
  }

  [[nodiscard]] bool has_seen(Section section) const {
    return (seen_ >> static_cast<unsigned>(section) & 1U) != 0;
  }

  [[nodiscard]] bool has_quadratic_section() const {
    return has_seen(Section::triangle) || has_seen(Section::square);
  }

  void read_heading_argument() {
    const std::string_view argument = line_.after_first_word();
    if (section_ == Section::name) draft_.name = argument;
    if (section_ == Section::sense) read_sense(argument);
    if (section_ == Section::objective_name) read_objective_name(argument);
    if (is_keyword(line_[0], "QSECTION") && row_named(argument).type != RowType::objective) {
      line_.fail("quadratic constraints are not supported, and {} is one", quote(argument));
    }
  }

  /// Old QPS files put Q after ENDATA, under a second NAME.
  bool continues_after_end() {
    if (!line_.next()) return false;
    const std::size_t first_line = line_.number();
    const bool has_line = !is_keyword(line_[0], "NAME") || line_.next();
    if (has_line && is_quadratic(heading())) {
      seen_ &= ~(1U << static_cast<unsigned>(Section::end));
      open(heading());
      return true;
    }
    // A second program may follow, but to skip a part of the first would change it.
    const Section next = has_line && line_.size() <= 2 ? heading() : Section::none;
    const bool is_second_program =
        next == Section::rows || (next < Section::rows && line_.number() != first_line);
    if (next > Section::name && next != Section::end && !is_second_program) {
      line_.fail("the section {} stands after ENDATA", quote(line_[0]));
    }
    draft_.notices.push_back(
        fmt::format("the text after ENDATA is ignored, from line {} on", first_line));
    return false;
  }

  void read_data() {
    if (section_ < Section::rows) return read_preamble();
    if (line_.size() == 1 && !line_.is_indented()) {
      line_.fail("the section {} is unknown", quote(line_[0]));
    }
    if (format_ == MpsFormat::fixed) line_.split_by_columns();
    drop_comment();
    switch (section_) {
      case Section::rows:
        return read_row();
      case Section::columns:
        return is_marker() ? read_marker() : read_column();
      case Section::rhs:
        return read_row_values(&DraftRow::rhs, "right-hand side");
      case Section::ranges:
        return read_row_values(&DraftRow::range, "range");
      case Section::bounds:
        return read_bound();
      default:
        return read_quadratic();
    }
  }

  /// $ begins a comment after the second word, unless it begins a name.
  void drop_comment() {
    for (std::size_t word = 2; word < line_.size(); ++word) {
      if (line_[word].starts_with('$') && draft_.row_names.find(line_[word]) < 0 &&
          draft_.column_names.find(line_[word]) < 0) {
        line_.keep_words(word);
      }
    }
  }

  void read_preamble() {
    if (section_ == Section::sense) return read_sense(line_.whole());
    if (section_ == Section::objective_name) return read_objective_name(line_.whole());
    line_.fail("expected a section of an MPS file, such as NAME or ROWS, found {}",
               quote(line_[0]));
  }

  void read_sense(std::string_view word) {
    draft_.sense = meaning_of(word, kSenses);
    if (!draft_.sense) line_.fail("expected MIN or MAX, found {}", quote(word));
  }

  void read_objective_name(std::string_view name) {
    if (has_seen(Section::rows)) line_.fail("OBJNAME must come before ROWS");
    objective_name_ = name;
  }

  void require_named_objective() const {
    if (!objective_name_.empty() && !has_objective_) {
      line_.fail("OBJNAME names {}, which is no row of type N", quote(objective_name_));
    }
  }

  void read_row() {
    if (line_.size() != 2) fail_to_find("a row's type and name");
    const std::optional<RowType> type = meaning_of(line_[0], kRowTypes);
    if (!type) line_.fail("expected the row type N, L, G or E, found {}", quote(line_[0]));
    if (std::cmp_less(draft_.row_names.find_or_add(line_[1]), draft_.rows.size())) {
      line_.fail("the row {} is declared twice", quote(line_[1]));
    }
    DraftRow row{.type = *type};
    if (row.type != RowType::ignored) {
      row.constraint = constraints_++;
    } else if (!has_objective_ && (objective_name_.empty() || objective_name_ == line_[1])) {
      row.type = RowType::objective;
      has_objective_ = true;
    }
    append_in_limit(draft_.rows, row, "the list of rows");
  }

  [[nodiscard]] bool is_marker() const {
    return line_.size() > 1 && is_keyword(unquoted(line_[line_.size() - 2]), "MARKER") &&
           !parse_number(line_.back());
  }

  void read_marker() {
    const std::string_view kind = unquoted(line_.back());
    among_integers_ = is_keyword(kind, "INTORG");
    if (!among_integers_ && !is_keyword(kind, "INTEND")) {
      line_.fail("the marker {} is not supported, only INTORG and INTEND", quote(kind));
    }
  }

  void read_column() {
    // In fixed format, a blank name continues the last column.
    const bool named = format_ == MpsFormat::free || column_name_.empty() || line_.size() % 2 == 1;
    require_pairs(named ? 1 : 0, "a column, then one or two rows with their values");
    const bool is_new = named && line_[0] != column_name_;
    if (is_new) draft_.column_names.prefetch(line_[0]);

    const std::size_t first = named ? 1 : 0;
    const std::size_t pairs = (line_.size() - first) / 2;
    std::array<std::pair<const DraftRow*, double>, 2> terms{};
    for (std::size_t k = 0; k < pairs; ++k) {
      terms[k] = {&row_named(line_[first + 2 * k]), finite(line_[first + 2 * k + 1])};
    }
    if (is_new) enter_column(line_[0]);
    if (among_integers_) draft_.columns[column_].integer = true;
    for (std::size_t k = 0; k < pairs; ++k) add_entry(*terms[k].first, terms[k].second);
  }

  void add_entry(const DraftRow& row, double value) {
    if (row.type == RowType::objective) {
      double& cost = draft_.columns[column_].cost;
      if (cost != 0) ++draft_.repeated_costs;
      cost += value;
    } else if (row.type != RowType::ignored && value != 0) {
      append_in_limit(draft_.entries, {row.constraint, column_, value}, "the matrix");
    }
  }

  void enter_column(std::string_view name) {
    column_name_ = name;
    column_ = static_cast<std::uint32_t>(draft_.column_names.find_or_add(name));
    if (column_ == draft_.columns.size()) {
      append_in_limit(draft_.columns, {}, "the list of columns");
    }
  }

  void read_row_values(std::optional<double> DraftRow::*field, std::string_view what) {
    const std::size_t first = line_.size() % 2;  // The set's name may be left out.
    require_pairs(first, "a set, then one or two rows with their values");
    if (first == 0 && !parse_number(line_[1]) && draft_.row_names.find(line_[1]) >= 0) {
      line_.fail("the line ends too early: expected a value after {}", quote(line_.back()));
    }
    const bool applies = first == 0 || is_first_set(line_[0]);
    for (std::size_t word = first; word < line_.size(); word += 2) {
      DraftRow& row = row_named(line_[word]);
      const std::string_view number = line_[word + 1];
      const double value = row.type == RowType::objective ? finite(number) : bound(number);
      if (!applies) continue;
      if ((row.*field).value_or(value) != value) {
        line_.fail("the row {} has another {} already", quote(line_[word]), what);
      }
      row.*field = value;
      require_reachable(row, line_[word]);
    }
  }

  /// An infinite right-hand side can only lift a row's one bound.
  void require_reachable(const DraftRow& row, std::string_view name) const {
    const double rhs = row.rhs.value_or(0);
    if (std::isfinite(rhs) || row.type < RowType::at_most) return;
    if (row.range || row.type != (rhs > 0 ? RowType::at_most : RowType::at_least)) {
      line_.fail("the row {} would have to be infinite", quote(name));
    }
  }

  /// A file may offer several sets of right-hand sides, ranges or bounds. The first one counts.
  bool is_first_set(std::string_view set) {
    if (set_.empty()) set_ = set;
    if (set != set_ && !std::exchange(other_sets_noted_, true)) {
      draft_.notices.push_back(fmt::format("only the set {} is read, not {} on line {}",
                                           quote(set_), quote(set), line_.number()));
    }
    return set == set_;
  }

  void read_bound() {
    const std::optional<BoundType> type = meaning_of(line_[0], kBoundTypes);
    if (!type) line_.fail("expected a type of bound, such as LO or UP, found {}", quote(line_[0]));
    if (type == BoundType::semicontinuous) line_.fail("semicontinuous columns are not supported");
    const bool takes_value = *type <= BoundType::ui;
    if (line_.size() < (takes_value ? 3 : 2) || line_.size() > 4) {
      fail_to_find("a bound's type, set, column and value");
    }
    const std::size_t place = names_bound_set(takes_value) ? 2 : 1;
    const bool has_value = place + 1 < line_.size();
    DraftColumn& column = draft_.columns[column_named(line_[place])];
    if (takes_value && !has_value) line_.fail("the line ends too early: expected a value");
    const double value = has_value ? bound(line_.back()) : 0;
    if (type == BoundType::li || type == BoundType::ui || type == BoundType::bv) {
      column.integer = true;  // That is said of the column, whichever set has the bound.
    }
    if (place == 1 || is_first_set(line_[1])) apply_bound(*type, value, column);
    if (column.lower == kNoBound || column.upper == -kNoBound) {
      line_.fail("the column {} would have to be infinite", quote(line_[place]));
    }
  }

  /// The set may be left out, and so may a value that the type has no use for. Three words are
  /// therefore either TYPE SET COLUMN or TYPE COLUMN VALUE.
  [[nodiscard]] bool names_bound_set(bool takes_value) const {
    if (line_.size() != 3) return line_.size() == 4;
    const auto is_column = [&](std::size_t word) {
      return draft_.column_names.find(line_[word]) >= 0;
    };
    const bool could_omit_set = is_column(1) && parse_number(line_[2]);
    return takes_value ? !could_omit_set && is_column(2) : !could_omit_set || is_column(2);
  }

  static void apply_bound(BoundType type, double value, DraftColumn& column) {
    using enum BoundType;
    if (type == lo || type == li || type == fx) column.lower = value;
    if (type == up || type == ui || type == fx) column.upper = value;
    if (type == mi || type == fr) column.lower = -kNoBound;
    if (type == pl || type == fr) column.upper = kNoBound;
    if (type == bv) {
      column.lower = 0;
      column.upper = 1;
    }
  }

  void read_quadratic() {
    require_pairs(1, "two columns and a value");
    const std::uint32_t column = column_named(line_[0]);
    for (std::size_t word = 1; word < line_.size(); word += 2) {
      const Entry entry{column_named(line_[word]), column, finite(line_[word + 1])};
      if (entry.value != 0) append_in_limit(draft_.quadratic, {entry, line_.number()}, "Q");
    }
  }

  void require_pairs(std::size_t first, std::string_view what) const {
    if (line_.size() != first + 2 && line_.size() != first + 4) fail_to_find(what);
  }

  [[noreturn]] void fail_to_find(std::string_view what) const {
    line_.fail("expected {}, found {}", what, quote(line_.squeezed()));
  }

  DraftRow& row_named(std::string_view name) {
    const int row = draft_.row_names.find(name);
    if (row < 0) line_.fail("the row {} is not declared in ROWS", quote(name));
    return draft_.rows[row];
  }

  [[nodiscard]] std::uint32_t column_named(std::string_view name) const {
    const int column = draft_.column_names.find(name);
    if (column < 0) line_.fail("the column {} is not declared in COLUMNS", quote(name));
    return static_cast<std::uint32_t>(column);
  }

  [[nodiscard]] double number(std::string_view word) const {
    const std::optional<double> value = parse_number(word);
    if (value && !std::isnan(*value)) return *value;
    const bool has_comma = word.find(',') != std::string_view::npos;
    line_.fail("expected a number, found {}{}", quote(word),
               has_comma ? "; write decimals with a point, and no thousands separators" : "");
  }

  [[nodiscard]] double finite(std::string_view word) const {
    const double value = number(word);
    if (std::isinf(value)) line_.fail("only a bound may be infinite, not this {}", quote(word));
    return value;
  }

  [[nodiscard]] double bound(std::string_view word) const {
    const double value = number(word);
    return std::abs(value) >= kInfiniteBound ? std::copysign(kNoBound, value) : value;
  }

  MpsLines line_;
  MpsFormat format_;
  ProgramDraft draft_;
  Section section_ = Section::none;
  unsigned seen_ = 0;  ///< A bit for each Section.
  std::string_view objective_name_;
  bool has_objective_ = false;
  std::uint32_t constraints_ = 0;
  std::string_view column_name_;
  std::uint32_t column_ = 0;
  bool among_integers_ = false;
  std::string_view set_;
  bool other_sets_noted_ = false;
};

/// Nothing in a file states its format. Free format reads every fixed file but those with spaces
/// in names or with blank ones, and fails on those. If both fail, the one that got further is
/// right.
ProgramDraft read_in_either_format(std::string_view text) {
  try {
    return MpsReader(text, MpsFormat::free).read();
  } catch (const LineError& as_free) {
    try {
      return MpsReader(text, MpsFormat::fixed).read();
    } catch (const LineError& as_fixed) {
      if (as_fixed.line > as_free.line) throw;
    }
    throw;
  }
}

}  // namespace

bool is_mps(const std::filesystem::path& path, std::string_view text) {
  MpsLines line(text);
  const bool has_words = line.next();
  if (has_words && meaning_of(line[0], kSections)) return true;
  if (has_words && (line[0].starts_with('%') || parse_number(line[0]))) return false;
  return has_extension(path, ".mps") || has_extension(path, ".qps");
}

std::shared_ptr<const StoredProgram> read_mps(const std::filesystem::path& path,
                                              std::string_view text, const ReadOptions& options) {
  if (!MpsLines(text).next()) refuse("is empty");
  auto program = std::make_shared<StoredProgram>(
      finish_program(read_in_either_format(text), options.relax_integers));
  program->path = path;
  return program;
}

}  // namespace stiction::io
