#include "io/hdf5_input.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <numeric>

#include "available_memory.hpp"
#include "io/refuse.hpp"

namespace stiction::io::hdf5 {
namespace {

/// The most that deflate can shrink data by.
constexpr double kMaxCompressionRatio = 1032;

/// What is left at the fill value takes no room in the file, so a tiny file could claim any amount.
/// Chunks are limited too, since HDF5 takes some KiB for each while it reads.
constexpr double kMaxFilledNumbers = 1 << 24;
constexpr double kMaxFilledChunks = 1 << 14;

bool has_fields_within(hid_t real_type, std::size_t bits) {
  std::size_t sign = 0;
  std::size_t exponent = 0;
  std::size_t exponent_bits = 0;
  std::size_t mantissa = 0;
  std::size_t mantissa_bits = 0;
  return H5Tget_fields(real_type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) >=
             0 &&
         sign < bits && exponent + exponent_bits <= bits && mantissa + mantissa_bits <= bits &&
         exponent_bits > 0 && exponent_bits < 32 && mantissa_bits > 0;
}

/// The bytes of one stored number.
std::size_t number_bytes(hid_t dataset, const std::string& path) {
  const Handle type(H5Dget_type(dataset), path);
  const H5T_class_t kind = H5Tget_class(type.id());
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) refuse("{} must hold real numbers", path);
  // HDF5 converts numbers by this description without checking it.
  const std::size_t bytes = H5Tget_size(type.id());
  const auto first_bit = static_cast<std::size_t>(checked(H5Tget_offset(type.id()), path));
  const std::size_t bits = H5Tget_precision(type.id());
  if (bits == 0 || bytes > sizeof(long double) || first_bit + bits > bytes * CHAR_BIT ||
      (kind == H5T_FLOAT && !has_fields_within(type.id(), first_bit + bits))) {
    refuse("{} has a damaged number type", path);
  }
  return bytes;
}

/// A scalar, a list, or a matrix with one row or column.
std::size_t list_length(hid_t dataset, const std::string& path) {
  const Handle space(H5Dget_space(dataset), path);
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  checked(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr), path);
  if (std::count_if(extents.begin(), extents.end(), [](hsize_t n) { return n > 1; }) > 1) {
    refuse("{} must be a list, not a table", path);
  }
  return static_cast<std::size_t>(H5Sget_simple_extent_npoints(space.id()));
}

/// The numbers that HDF5 unpacks at once, however few of them lie within the list.
double chunk_length(const Handle& creation, const std::string& path) {
  if (H5Pget_layout(creation.id()) != H5D_CHUNKED) return 0;
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = checked(H5Pget_chunk(creation.id(), H5S_MAX_RANK, extents.data()), path);
  return std::accumulate(
      extents.begin(), extents.begin() + rank, 1.0,
      [](double product, hsize_t extent) { return product * static_cast<double>(extent); });
}

/// The most bytes of numbers that the dataset's storage can hold.
double capacity(hid_t dataset, const Handle& creation, const std::string& path, double file_bytes) {
  if (H5Pget_layout(creation.id()) == H5D_VIRTUAL || H5Pget_external_count(creation.id()) != 0) {
    refuse("{} is stored in another file, which is not read", path);
  }
  const double stored = std::min(static_cast<double>(H5Dget_storage_size(dataset)), file_bytes);
  return H5Pget_nfilters(creation.id()) > 0 ? kMaxCompressionRatio * stored : stored;
}

/// A large file may leave a number at the fill value for each of its bytes.
double most_filled(double chunk, double file_bytes) {
  const double in_chunks = chunk > 0 ? kMaxFilledChunks * chunk : kMaxFilledNumbers;
  return std::max(std::min(kMaxFilledNumbers, in_chunks), file_bytes);
}

}  // namespace

InputGroup InputGroup::root_of(const std::filesystem::path& file) {
  constexpr std::string_view kSubject = "the file";
  register_lzf();
  const Handle handle(H5Fopen(text_of(file).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), kSubject);
  hsize_t bytes = 0;
  checked(H5Fget_filesize(handle.id(), &bytes), kSubject);
  // HDF5 keeps a file open while any of its groups is.
  return {Handle(H5Gopen2(handle.id(), "/", H5P_DEFAULT), kSubject), "",
          static_cast<double>(bytes)};
}

bool InputGroup::has(const char* name) const {
  return checked(H5Lexists(handle_.id(), name, H5P_DEFAULT), path(name)) > 0;
}

InputGroup InputGroup::group(const char* name) const {
  return {open(name, H5I_GROUP), path(name), file_bytes_};
}

Handle InputGroup::open(const char* name, H5I_type_t kind) const {
  const std::string subject = path(name);
  require_spare_memory();
  if (!has(name)) refuse("{} is missing", subject);
  H5L_info_t link{};
  checked(H5Lget_info(handle_.id(), name, &link, H5P_DEFAULT), subject);
  if (link.type != H5L_TYPE_HARD) refuse("{} is a link, which is not followed", subject);
  Handle object(H5Oopen(handle_.id(), name, H5P_DEFAULT), subject);
  if (H5Iget_type(object.id()) != kind) {
    refuse("{} must be a {}", subject, kind == H5I_GROUP ? "group" : "dataset");
  }
  return object;
}

std::vector<double> InputGroup::numbers(const char* name) const {
  const std::string subject = path(name);
  const Handle dataset = open(name, H5I_DATASET);
  const auto bytes_each = static_cast<double>(number_bytes(dataset.id(), subject));
  const std::size_t length = list_length(dataset.id(), subject);
  if (length == 0) return {};
  const auto count = static_cast<double>(length);
  const Handle creation(H5Dget_create_plist(dataset.id()), subject);
  const double chunk = chunk_length(creation, subject);
  const double stored = capacity(dataset.id(), creation, subject, file_bytes_) / bytes_each;
  const double filled = most_filled(chunk, file_bytes_);
  if (std::max(count, chunk) > stored + filled) {
    refuse(
        "{} claims {:.0f} numbers, more than the file holds; at most {:.0f} may be left at the "
        "fill value",
        subject, std::max(count, chunk), filled);
  }
  require_memory(count * sizeof(double) + chunk * bytes_each, subject);

  // A writer may have skipped a filter for every chunk, so only a failed read shows the need of it.
  const std::string filter = missing_filter(creation.id());
  std::vector<double> values(length);
  require_spare_memory();
  const herr_t status =
      H5Dread(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  if (status < 0 && !filter.empty()) {
    refuse(
        "{} is compressed with {}, which is not available; save it with gzip or without "
        "compression, or name that filter's plugin in HDF5_PLUGIN_PATH",
        subject, filter);
  }
  checked(status, subject);
  return values;
}

std::int64_t InputGroup::integer(const char* name, std::int64_t least, std::int64_t most) const {
  const std::vector<double> values = numbers(name);
  if (values.size() != 1) refuse("{} must hold one number, not {}", path(name), values.size());
  const double value = values[0];
  if (value != std::trunc(value)) refuse("{} must be a whole number, not {}", path(name), value);
  if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
    refuse("{} must be from {} to {}, not {}", path(name), least, most, value);
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace stiction::io::hdf5
