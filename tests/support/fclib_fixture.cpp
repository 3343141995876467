#include "support/fclib_fixture.hpp"

#include <filesystem>

namespace stiction::testing {
namespace {

void add_matrix(Datasets& datasets, const std::string& group, const Rows& rows, std::size_t width,
                Storage storage) {
  const int m = static_cast<int>(rows.size());
  const int n = static_cast<int>(width);
  const bool by_row = storage == Storage::rows;
  Integers starts{0};
  Integers outers;
  Integers inners;
  Reals values;
  for (int outer = 0; outer < (by_row ? m : n); ++outer) {
    // Backwards, because files need not sort their indices.
    for (int inner = (by_row ? n : m) - 1; inner >= 0; --inner) {
      const double value = by_row ? rows[outer][inner] : rows[inner][outer];
      if (value == 0) continue;
      outers.push_back(outer);
      inners.push_back(inner);
      values.push_back(value);
    }
    starts.push_back(static_cast<int>(values.size()));
  }
  const int compressed = by_row ? -2 : -1;
  datasets[group + "/m"] = Integers{m};
  datasets[group + "/n"] = Integers{n};
  datasets[group + "/nz"] = Integers{storage == Storage::triplets ? starts.back() : compressed};
  datasets[group + "/nzmax"] = Integers{starts.back() + 5};
  datasets[group + "/p"] = storage == Storage::triplets ? outers : starts;
  datasets[group + "/i"] = inners;
  datasets[group + "/x"] = values;
}

void create_parents(hid_t file, const std::string& path) {
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string group = path.substr(0, end);
    if (H5Lexists(file, group.c_str(), H5P_DEFAULT) > 0) continue;
    H5Gclose(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  }
}

}  // namespace

Datasets local_fclib(const Tableau& problem, Storage storage, int dimension) {
  Datasets datasets{{"/fclib_local/spacedim", Integers{dimension}},
                    {"/fclib_local/vectors/q", problem.q},
                    {"/fclib_local/vectors/mu", problem.mu}};
  add_matrix(datasets, "/fclib_local/W", problem.rows, problem.q.size(), storage);
  return datasets;
}

GlobalProblem one_freedom_on(std::size_t contacts) {
  GlobalProblem problem{{{2}}, {Reals(3 * contacts)}, {-2}, Reals(3 * contacts), Reals(contacts)};
  for (std::size_t contact = 0; contact < contacts; ++contact) problem.h[0][3 * contact] = 1;
  return problem;
}

Datasets global_fclib(const GlobalProblem& problem, Storage storage, int dimension) {
  Datasets datasets{{"/fclib_global/spacedim", Integers{dimension}},
                    {"/fclib_global/vectors/f", problem.f},
                    {"/fclib_global/vectors/w", problem.w},
                    {"/fclib_global/vectors/mu", problem.mu}};
  add_matrix(datasets, "/fclib_global/M", problem.mass, problem.f.size(), storage);
  add_matrix(datasets, "/fclib_global/H", problem.h, problem.w.size(), storage);
  return datasets;
}

std::string save(const std::string& file, const Datasets& datasets) {
  std::filesystem::remove(file);
  const hid_t id = H5Fcreate(file.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
  for (const auto& [path, contents] : datasets) {
    create_parents(id, path);
    if (const auto* integers = std::get_if<Integers>(&contents)) {
      const Reals values(integers->begin(), integers->end());
      create_dataset(id, path.c_str(), H5T_STD_I32LE, {values.size()}, values.data());
    } else if (const auto* reals = std::get_if<Reals>(&contents)) {
      create_dataset(id, path.c_str(), H5T_IEEE_F64LE, {reals->size()}, reals->data());
    } else {
      std::get<Oddity>(contents)(id, path.c_str());
    }
  }
  EXPECT_GE(H5Fclose(id), 0);
  return file;
}

void create_dataset(hid_t file, const char* path, hid_t type, const std::vector<hsize_t>& extents,
                    const double* values, hid_t creation) {
  const hid_t space = H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr);
  const hid_t dataset = H5Dcreate2(file, path, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  EXPECT_GE(dataset, 0) << path;
  if (values != nullptr) {
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  }
  H5Dclose(dataset);
  H5Sclose(space);
}

std::string bytes_of(const Reals& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

void create_first_chunk(hid_t file, const char* path, hsize_t length, const std::string& bytes,
                        hsize_t chunk_length, hid_t creation) {
  H5Pset_chunk(creation, 1, &chunk_length);
  create_dataset(file, path, H5T_NATIVE_DOUBLE, {length}, nullptr, creation);
  H5Pclose(creation);
  const hid_t dataset = H5Dopen2(file, path, H5P_DEFAULT);
  const hsize_t start = 0;
  EXPECT_GE(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &start, bytes.size(), bytes.data()), 0);
  H5Dclose(dataset);
}

}  // namespace stiction::testing
