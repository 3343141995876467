// Random bytes would hardly ever get through the HDF5 library, so the input describes a valid HDF5
// file. Its first line names a group, and each further one a dataset in that group:
//
//     W/p iz 0 2 4
//
// That is a path, some letters for the type, shape and storage, and the values.

#include <array>
#include <sstream>
#include <string>
#include <vector>

#include "fuzz/contact_checks.hpp"
#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"
#include "io/hdf5.hpp"
#include "io/words.hpp"

namespace stiction::fuzz {
namespace {

using io::hdf5::Handle;

constexpr std::string_view kFixture = "the fixture";

struct DatasetLine {
  std::string path{};
  std::string letters{};
  std::vector<double> values{};

  [[nodiscard]] bool has(char letter) const { return letters.find(letter) != std::string::npos; }
};

DatasetLine parse_dataset(const std::string& line) {
  std::istringstream words(line);
  DatasetLine dataset;
  words >> dataset.path >> dataset.letters;
  for (std::string word; words >> word;) {
    dataset.values.push_back(io::parse_number(word).value_or(1));
  }
  return dataset;
}

hid_t stored_type(const DatasetLine& dataset) {
  const std::array<std::pair<char, hid_t>, 7> types{{{'i', H5T_STD_I32LE},
                                                     {'b', H5T_STD_I8LE},
                                                     {'l', H5T_STD_I64BE},
                                                     {'u', H5T_STD_U64LE},
                                                     {'f', H5T_IEEE_F32BE},
                                                     {'e', H5T_NATIVE_LDOUBLE},
                                                     {'s', H5T_C_S1}}};
  for (const auto& [letter, type] : types) {
    if (dataset.has(letter)) return type;
  }
  return H5T_IEEE_F64LE;
}

std::vector<hsize_t> stored_extents(const DatasetLine& dataset) {
  const hsize_t count = dataset.values.size();
  if (dataset.has('H')) return {hsize_t{1} << (count * 4 % 60)};  // hollow
  if (dataset.has('S') && count == 1) return {};                  // a scalar
  if (dataset.has('C')) return {count, 1};                        // a column
  if (dataset.has('T')) return {2, count / 2};                    // a table
  return {count};
}

void add_dataset(hid_t file, const std::string& path, const DatasetLine& dataset) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE), kFixture);
  H5Pset_create_intermediate_group(links.id(), 1);
  if (dataset.has('L')) {
    H5Lcreate_soft(path.c_str(), file, path.c_str(), links.id(), H5P_DEFAULT);
    return;
  }
  const std::vector<hsize_t> extents = stored_extents(dataset);
  const auto rank = static_cast<int>(extents.size());
  const Handle space(H5Screate_simple(rank, extents.data(), nullptr), kFixture);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), kFixture);
  if (dataset.has('z')) {
    H5Pset_chunk(creation.id(), rank, extents.data());
    H5Pset_deflate(creation.id(), 1);
  }
  const hid_t id = H5Dcreate2(file, path.c_str(), stored_type(dataset), space.id(), links.id(),
                              creation.id(), H5P_DEFAULT);
  if (id < 0) return;  // The name is taken, or the letters do not go together.
  const Handle created(id, kFixture);
  if (dataset.has('H')) return;
  H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset.values.data());
}

void save_described(const std::filesystem::path& path, std::string_view description) {
  const io::hdf5::Guard guard;
  std::filesystem::remove(path);
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT), kFixture);
  std::istringstream lines{std::string(description)};
  std::string group;
  std::getline(lines, group);
  for (std::string line; std::getline(lines, line);) {
    const DatasetLine dataset = parse_dataset(line);
    add_dataset(file.id(), group + '/' + dataset.path, dataset);
  }
}

}  // namespace

bool fclib(std::string_view input) {
  const std::filesystem::path path = scratch_path("problem.hdf5");
  save_described(path, input);
  return read_and_check_contacts(path);
}

}  // namespace stiction::fuzz
