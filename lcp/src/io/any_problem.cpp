// Tells the formats of problems apart, and gives each file to its reader.

#include <utility>

#include "io/readers.hpp"
#include "io/refuse.hpp"
#include "io/text_file.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::io {
namespace {

namespace fs = std::filesystem;

void refuse_rhs(const ReadOptions& options) {
  if (!options.rhs.empty()) refuse("holds its own q; only a Matrix Market file takes an rhs");
}

StoredProblem read_matrix_market_lcp(Scanner& text, const ReadOptions& options) {
  if (options.rhs.empty()) refuse("holds only the matrix M; name a file with q as rhs (--rhs)");
  LocalForm lcp{.matrix = read_matrix_market(text, kMaxDenseRows)};
  if (lcp.matrix.rows != lcp.matrix.columns) {
    refuse("the matrix of an LCP must be square, not {} x {}", lcp.matrix.rows, lcp.matrix.columns);
  }
  lcp.q = read_vector(options.rhs, lcp.matrix.rows, options.max_unpacked_bytes);
  return {.form = std::move(lcp)};
}

StoredProblem read_lcp(Scanner text, const ReadOptions& options) {
  if (text.peek().empty()) refuse("is empty");
  if (at_matrix_market(text)) return read_matrix_market_lcp(text, options);
  text.set_comment_marks("#");
  if (!parse_number(text.peek())) {
    text.fail("not an FCLIB, Siconos LCP, Matrix Market or MPS file: it begins with {}",
              quote(text.word("the size of the LCP")));
  }
  refuse_rhs(options);
  return read_siconos_lcp(text);
}

}  // namespace

std::variant<ContactFile, ProgramFile> read_problem(const fs::path& path,
                                                    const ReadOptions& options) {
  const auto contact_file = [&](StoredProblem problem) {
    using Contents = ContactFile::Contents;
    return ContactFile(std::make_shared<Contents>(Contents{path, std::move(problem)}));
  };
  return naming_file(path, [&]() -> std::variant<ContactFile, ProgramFile> {
    if (is_hdf5(path)) {
      refuse_rhs(options);
      return contact_file(read_fclib(path));
    }
    std::string text = load_text(path, options.max_unpacked_bytes);
    if (!is_mps(path, text)) return contact_file(read_lcp(Scanner(std::move(text)), options));
    refuse_rhs(options);
    return ProgramFile(read_mps(path, text, options));
  });
}

ContactFile read_contact_problem(const fs::path& path, const ReadOptions& options) {
  const auto file = read_problem(path, options);
  if (const auto* contacts = std::get_if<ContactFile>(&file)) return *contacts;
  throw FileError(text_of(path), "holds a linear or quadratic program, not a contact problem");
}

ProgramFile read_program(const fs::path& path, const ReadOptions& options) {
  return ProgramFile(naming_file(
      path, [&] { return read_mps(path, load_text(path, options.max_unpacked_bytes), options); }));
}

}  // namespace stiction::io
