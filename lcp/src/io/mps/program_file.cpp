#include "stiction/lcp/program_file.hpp"

#include <cmath>
#include <list>
#include <type_traits>

#include "io/mps/draft.hpp"
#include "io/refuse.hpp"
#include "io/rounding.hpp"

namespace stiction::io {
namespace {

/// Keeps a program's indices alive, and its values in precision T.
template <class T>
struct ProgramArrays {
  std::shared_ptr<const StoredProgram> stored;
  std::list<std::vector<T>> rounded{};

  VectorView<const T> view_of(const std::vector<double>& values, std::string_view name) {
    if constexpr (std::is_same_v<T, double>) {
      return values;
    } else {
      Rounding<T> round(name);
      std::vector<T>& copy = rounded.emplace_back();
      copy.reserve(values.size());
      for (const double value : values) {
        copy.push_back(std::isinf(value) ? static_cast<T>(value) : round(value));
      }
      return copy;
    }
  }

  SparseMatrixView<T> view_of(const linear::SparseColumns& matrix, std::size_t rows,
                              std::string_view name) {
    return {.rows = rows,
            .columns = stored->cost.size(),
            .starts = matrix.starts,
            .indices = matrix.rows,
            .values = view_of(matrix.values, name),
            .layout = Layout::column_major};
  }
};

std::string_view name_at(const NameList& names, std::size_t index, std::string_view what) {
  if (index >= names.size()) refuse("there is no {} {} among {}", what, index, names.size());
  return names[index];
}

}  // namespace

std::size_t ProgramFile::rows() const { return stored_->row_names.size(); }

std::size_t ProgramFile::columns() const { return stored_->column_names.size(); }

std::size_t ProgramFile::nonzeros() const { return stored_->matrix.values.size(); }

bool ProgramFile::is_quadratic() const { return !stored_->hessian.values.empty(); }

Sense ProgramFile::sense() const { return stored_->sense; }

std::string_view ProgramFile::name() const { return stored_->name; }

std::string_view ProgramFile::row_name(std::size_t row) const {
  return name_at(stored_->row_names, row, "row");
}

std::string_view ProgramFile::column_name(std::size_t column) const {
  return name_at(stored_->column_names, column, "column");
}

const std::vector<std::string>& ProgramFile::notices() const { return stored_->notices; }

template <class T>
Program<T> ProgramFile::program() const {
  return naming_file(stored_->path, [&] {
    const auto arrays = std::make_shared<ProgramArrays<T>>(ProgramArrays<T>{stored_});
    const LinearProgram<T> linear{.cost = arrays->view_of(stored_->cost, "the objective"),
                                  .matrix = arrays->view_of(stored_->matrix, rows(), "the matrix"),
                                  .row_lower = arrays->view_of(stored_->row_lower, "a row"),
                                  .row_upper = arrays->view_of(stored_->row_upper, "a row"),
                                  .lower = arrays->view_of(stored_->lower, "a bound"),
                                  .upper = arrays->view_of(stored_->upper, "a bound"),
                                  .offset = stored_->offset};
    return Program<T>(arrays, {arrays->view_of(stored_->hessian, columns(), "Q"), linear});
  });
}

template Program<float> ProgramFile::program() const;
template Program<double> ProgramFile::program() const;

}  // namespace stiction::io
