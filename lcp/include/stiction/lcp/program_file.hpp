#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "stiction/lcp/io.hpp"
#include "stiction/lcp/program.hpp"

/// Linear and quadratic programs in MPS and QPS files; see docs/formats.md. Link `stiction::io`.
namespace stiction::io {

enum class Sense : std::uint8_t { minimise, maximise };

/// A program that owns its arrays, with its matrices by compressed columns. Copies share them.
template <class T>
class Program {
 public:
  /// All but the quadratic term. Views are valid while this object or a copy of it lives.
  [[nodiscard]] const LinearProgram<T>& linear() const& { return view_.linear; }
  void linear() const&& = delete;

  /// The Hessian of a linear program has no entries.
  [[nodiscard]] const QuadraticProgram<T>& quadratic() const& { return view_; }
  void quadratic() const&& = delete;

 private:
  friend class ProgramFile;
  Program(std::shared_ptr<const void> arrays, const QuadraticProgram<T>& view)
      : arrays_(std::move(arrays)), view_(view) {}

  std::shared_ptr<const void> arrays_;
  QuadraticProgram<T> view_;
};

struct StoredProgram;

/// The checked contents of an MPS or QPS file. Copies share them.
class ProgramFile {
 public:
  /// The constraints, without the objective and any other row of type N.
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t columns() const;
  [[nodiscard]] std::size_t nonzeros() const;
  [[nodiscard]] bool is_quadratic() const;

  /// The file's own. `program` always minimises: to maximise, it holds the negated objective.
  [[nodiscard]] Sense sense() const;

  /// Turns an objective value or a multiplier of `program` into the file's, or back.
  [[nodiscard]] double in_file_sense(double value) const {
    return sense() == Sense::maximise ? 0 - value : value;
  }

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view row_name(std::size_t row) const;
  [[nodiscard]] std::string_view column_name(std::size_t column) const;

  /// What was relaxed, ignored or assumed, in words for the file's user.
  [[nodiscard]] const std::vector<std::string>& notices() const;

  /// The program in double, which copies nothing, or in float. Throws if it exceeds T's range.
  template <class T>
  [[nodiscard]] Program<T> program() const;

 private:
  friend ProgramFile read_program(const std::filesystem::path& path, const ReadOptions& options);
  friend std::variant<ContactFile, ProgramFile> read_problem(const std::filesystem::path& path,
                                                             const ReadOptions& options);
  explicit ProgramFile(std::shared_ptr<const StoredProgram> stored) : stored_(std::move(stored)) {}

  std::shared_ptr<const StoredProgram> stored_;
};

/// Reads an MPS or QPS file, in fixed or free format. Integer columns need `relax_integers`.
ProgramFile read_program(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads a file in any format, told apart by content. It is opened once, so it may be a pipe.
std::variant<ContactFile, ProgramFile> read_problem(const std::filesystem::path& path,
                                                    const ReadOptions& options = {});

}  // namespace stiction::io
