#pragma once

#include <hdf5.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "support/files.hpp"

namespace stiction::testing {

using Integers = std::vector<std::int32_t>;
using Reals = std::vector<double>;
using Rows = std::vector<Reals>;

/// Creates something other than a plain list, at `path` in `file`.
using Oddity = std::function<void(hid_t file, const char* path)>;

/// The datasets of an HDF5 file by path, which a test may spoil before it saves them.
using Datasets = std::map<std::string, std::variant<Integers, Reals, Oddity>>;

enum class Storage : std::uint8_t { columns, rows, triplets };

Datasets local_fclib(const Tableau& problem, Storage storage = Storage::columns, int dimension = 3);

struct GlobalProblem {
  Rows mass{};
  Rows h{};
  Reals f{};
  Reals w{};
  Reals mu{};
};

/// 2 kg that fall at 1 m/s onto frictionless contacts, so that W is full.
GlobalProblem one_freedom_on(std::size_t contacts);

Datasets global_fclib(const GlobalProblem& problem, Storage storage = Storage::columns,
                      int dimension = 3);

/// Writes the file with HDF5 alone, and returns its path.
std::string save(const std::string& file, const Datasets& datasets);

/// Creates a dataset, and fills it unless `values` is null.
void create_dataset(hid_t file, const char* path, hid_t type, const std::vector<hsize_t>& extents,
                    const double* values = nullptr, hid_t creation = H5P_DEFAULT);

std::string bytes_of(const Reals& values);

/// Creates a list of doubles of which only the first chunk is stored, as exactly these bytes.
/// Closes `creation`.
void create_first_chunk(hid_t file, const char* path, hsize_t length, const std::string& bytes,
                        hsize_t chunk_length, hid_t creation);

}  // namespace stiction::testing
