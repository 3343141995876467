#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include <filesystem>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "bindings.hpp"
#include "stiction/lcp/cost_file.hpp"
#include "stiction/lcp/form.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::python {
namespace {

using Path = std::filesystem::path;

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil gil;
  return work();
}

/// Hands `value` to Python, to live as long as the arrays that look into it.
template <class Value>
class Shared {
 public:
  explicit Shared(Value value)
      : value_(new Value(std::move(value))),
        owner_(value_, [](void* kept) noexcept { delete static_cast<Value*>(kept); }) {}

  const Value* operator->() const { return value_; }

  /// Writable only where nothing else reads the value.
  template <class T, bool Writable = true>
  nb::object array(const T* data, std::initializer_list<std::size_t> shape) const {
    using Scalar = std::conditional_t<Writable, T, const T>;
    return nb::ndarray<nb::numpy, Scalar>(const_cast<Scalar*>(data), shape, owner_).cast();
  }

  template <class T>
  [[nodiscard]] nb::object vector(VectorView<const T> view) const {
    return array<T, false>(view.data(), {view.size()});
  }

 private:
  Value* value_;
  nb::capsule owner_;
};

/// Names in files need not be UTF-8.
nb::object text_of(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

template <class NameOf>
nb::list texts_of(std::size_t count, const NameOf& name_of) {
  nb::list texts;
  for (std::size_t i = 0; i < count; ++i) texts.append(text_of(name_of(i)));
  return texts;
}

nb::list texts_of(const std::vector<std::string>& texts) {
  return texts_of(texts.size(), [&](std::size_t i) { return std::string_view(texts[i]); });
}

template <class T>
nb::object copy_of(VectorView<const T> view) {
  const Shared copy(std::vector<T>(view.data(), view.data() + view.size()));
  return copy.array(copy->data(), {view.size()});
}

nb::tuple dense_arrays(const io::ContactFile& file) {
  const Shared dense(without_gil([&] { return file.dense<double>(); }));
  const std::size_t n = file.rows();
  const auto* friction = std::get_if<FrictionProblem<double>>(&dense->view());
  const nb::object mu = friction != nullptr ? copy_of(friction->mu) : nb::none();
  return std::visit(
      [&](const auto& problem) {
        const nb::object padded = dense.array(problem.matrix.data(), {n, problem.matrix.stride()});
        return nb::make_tuple(padded, copy_of(problem.q), mu, dense->uncertainty());
      },
      dense->view());
}

nb::tuple sparse_arrays(const io::ContactFile& file) {
  const Shared sparse(without_gil([&] { return file.sparse<double>(); }));
  const auto& [w, q, mu] = sparse->view();
  return nb::make_tuple(sparse.array(w.values.data(), {w.columns.size(), 3, 3}),
                        copy_of(w.row_starts), copy_of(w.columns), copy_of(q), copy_of(mu),
                        sparse->uncertainty());
}

/// The form's name, and whether the options ask for a matrix.
nb::tuple choose_form(const io::ContactFile& file, const nb::dict& keywords) {
  const Options options = read_options(keywords, {-1, 0}, {});
  const io::Form form =
      without_gil([&] { return io::choose_form(file, options.device, options.settings); });
  return nb::make_tuple(to_string(form), io::asks_for_matrix(options.device, options.settings));
}

void bind_contact_file(nb::module_& module) {
  using File = io::ContactFile;
  nb::class_<File>(module, "ContactFile")
      .def_prop_ro("is_friction",
                   [](const File& file) { return file.kind() == io::ProblemKind::friction; })
      .def_prop_ro("rows", &File::rows)
      .def_prop_ro("file_rows", &File::file_rows)
      .def_prop_ro("notices", [](const File& file) { return texts_of(file.notices()); })
      .def("choose_form", choose_form, nb::arg("options"))
      .def("dense", dense_arrays)
      .def("sparse", sparse_arrays)
      .def(
          "to_file_order",
          [](const File& file, const Input& x) {
            return copy_of<double>(file.to_file_order(host_view_of<double>(x)));
          },
          nb::arg("x"))
      .def(
          "from_file_order",
          [](const File& file, const Input& x) {
            return copy_of<double>(file.from_file_order(host_view_of<double>(x)));
          },
          nb::arg("x"))
      .def(
          "solve_matrix_free",
          [](const File& file, const Output& x, const nb::dict& options) {
            Call call(options, {-1, 0});
            return call.solve(
                [&] { return file.solve_matrix_free(call.settings(), host_view_of<double>(x)); });
          },
          nb::arg("x"), nb::arg("options"));
}

nb::tuple program_arrays(const io::ProgramFile& file) {
  const Shared program(file.program<double>());
  const auto columns_of = [&](const SparseMatrixView<double>& matrix) {
    return nb::make_tuple(program.vector(matrix.values), program.vector(matrix.indices),
                          program.vector(matrix.starts));
  };
  const LinearProgram<double>& linear = program->linear();
  return nb::make_tuple(columns_of(program->quadratic().hessian), columns_of(linear.matrix),
                        program.vector(linear.cost), linear.offset,
                        program.vector(linear.row_lower), program.vector(linear.row_upper),
                        program.vector(linear.lower), program.vector(linear.upper));
}

nb::tuple solve_program_file(const io::ProgramFile& file, const Output& x, const Output& duals,
                             const Output& reduced_costs, const nb::dict& options) {
  Call call(options, {-1, 0}, lp_settings());
  return call.solve([&] {
    const io::Program<double> program = file.program<double>();
    return solve_program(
        call, program.quadratic(),
        {view_of<double>(x), view_of<double>(duals), view_of<double>(reduced_costs)});
  });
}

void bind_program_file(nb::module_& module) {
  using File = io::ProgramFile;
  nb::class_<File>(module, "ProgramFile")
      .def_prop_ro("maximize", [](const File& file) { return file.sense() == io::Sense::maximise; })
      .def_prop_ro("name", [](const File& file) { return text_of(file.name()); })
      .def_prop_ro("notices", [](const File& file) { return texts_of(file.notices()); })
      .def("row_names",
           [](const File& file) {
             return texts_of(file.rows(), [&](std::size_t i) { return file.row_name(i); });
           })
      .def("column_names",
           [](const File& file) {
             return texts_of(file.columns(), [&](std::size_t i) { return file.column_name(i); });
           })
      .def("arrays", program_arrays)
      .def("solve", solve_program_file, nb::arg("x"), nb::arg("duals"), nb::arg("reduced_costs"),
           nb::arg("options"));
}

nb::object read_problem(const Path& path, const std::optional<Path>& rhs, bool relax_integers) {
  const io::ReadOptions options{.rhs = rhs.value_or(Path()), .relax_integers = relax_integers};
  return std::visit([](auto&& file) { return nb::cast(std::forward<decltype(file)>(file)); },
                    without_gil([&] { return io::read_problem(path, options); }));
}

nb::tuple read_costs(const Path& path, std::optional<bool> header, std::optional<bool> labels,
                     bool maximize) {
  const Shared file(without_gil([&] { return io::read_costs(path, {header, labels, maximize}); }));
  return nb::make_tuple(file.array(file->costs.data(), {file->rows, file->columns}),
                        texts_of(file->row_names), texts_of(file->column_names),
                        texts_of(file->notices));
}

}  // namespace

void bind_files(nb::module_& module) {
  using nb::arg;
  bind_contact_file(module);
  bind_program_file(module);
  module.def("read_problem", read_problem, arg("path"), arg("rhs").none(), arg("relax_integers"));
  module.def("read_costs", read_costs, arg("path"), arg("header").none(), arg("labels").none(),
             arg("maximize"));
}

}  // namespace stiction::python
