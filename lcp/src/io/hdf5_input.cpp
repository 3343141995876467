#include "io/hdf5_input.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <functional>
#include <numeric>
#include <type_traits>

#include "available_memory.hpp"
#include "io/refuse.hpp"

namespace stiction::io::hdf5 {
namespace {

/// The most that deflate can shrink data by.
constexpr double kMaxCompressionRatio = 1032;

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
std::size_t number_bytes(hid_t dataset, const std::string& path, bool whole) {
  const Handle type(H5Dget_type(dataset), path);
  const H5T_class_t kind = H5Tget_class(type.id());
  if (kind != H5T_INTEGER && (whole || kind != H5T_FLOAT)) {
    refuse("{} must hold {}", path, whole ? "integers" : "real numbers");
  }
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
double chunk_length(hid_t dataset, const std::string& path) {
  const Handle creation(H5Dget_create_plist(dataset), path);
  if (H5Pget_layout(creation.id()) != H5D_CHUNKED) return 0;
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = checked(H5Pget_chunk(creation.id(), H5S_MAX_RANK, extents.data()), path);
  return std::accumulate(
      extents.begin(), extents.begin() + rank, 1.0,
      [](double product, hsize_t extent) { return product * static_cast<double>(extent); });
}

/// The most bytes of numbers that the dataset's storage can hold. HDF5 would make up the rest.
double capacity(hid_t dataset, const std::string& path, double file_bytes) {
  const Handle creation(H5Dget_create_plist(dataset), path);
  if (H5Pget_layout(creation.id()) == H5D_VIRTUAL || H5Pget_external_count(creation.id()) != 0) {
    refuse("{} is stored in another file, which is not read", path);
  }
  const double stored = std::min(static_cast<double>(H5Dget_storage_size(dataset)), file_bytes);
  return H5Pget_nfilters(creation.id()) > 0 ? kMaxCompressionRatio * stored : stored;
}

}  // namespace

InputGroup InputGroup::root_of(const std::filesystem::path& file) {
  constexpr std::string_view kSubject = "the file";
  const Handle handle(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), kSubject);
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

template <class T>
std::vector<T> InputGroup::read(const char* name, hid_t memory_type) const {
  const std::string subject = path(name);
  const Handle dataset = open(name, H5I_DATASET);
  const auto bytes_each =
      static_cast<double>(number_bytes(dataset.id(), subject, std::is_integral_v<T>));
  const std::size_t length = list_length(dataset.id(), subject);
  if (length == 0) return {};
  const auto count = static_cast<double>(length);
  const double chunk = chunk_length(dataset.id(), subject);
  if (std::max(count, chunk) * bytes_each > capacity(dataset.id(), subject, file_bytes_)) {
    refuse("{} claims {:.0f} numbers, more than the file holds", subject, std::max(count, chunk));
  }
  require_memory(count * sizeof(T) + chunk * bytes_each, subject);

  std::vector<T> values(length);
  checked(H5Dread(dataset.id(), memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
          subject);
  return values;
}

std::vector<double> InputGroup::reals(const char* name) const {
  return read<double>(name, H5T_NATIVE_DOUBLE);
}

std::vector<std::int64_t> InputGroup::integers(const char* name) const {
  return read<std::int64_t>(name, H5T_NATIVE_INT64);
}

std::int64_t InputGroup::integer(const char* name, std::int64_t least, std::int64_t most) const {
  const std::vector<std::int64_t> values = integers(name);
  if (values.size() != 1) refuse("{} must hold one number, not {}", path(name), values.size());
  if (values[0] < least || values[0] > most) {
    refuse("{} must be from {} to {}, not {}", path(name), least, most, values[0]);
  }
  return values[0];
}

}  // namespace stiction::io::hdf5
