#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "io/hdf5.hpp"

namespace stiction::io::hdf5 {

/// A group of a file that is not trusted. It reads only lists of numbers that the file itself
/// describes, and checks each one's size before it allocates.
class InputGroup {
 public:
  static InputGroup root_of(const std::filesystem::path& file);

  [[nodiscard]] bool has(const char* name) const;
  [[nodiscard]] InputGroup group(const char* name) const;

  /// Reads any stored type: MATLAB writes indices as doubles, and a double holds each one exactly.
  [[nodiscard]] std::vector<double> numbers(const char* name) const;
  [[nodiscard]] std::int64_t integer(const char* name, std::int64_t least, std::int64_t most) const;

  /// The path inside the file, for messages.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(const char* name) const { return path_ + '/' + name; }

 private:
  InputGroup(Handle handle, std::string path, double file_bytes)
      : handle_(std::move(handle)), path_(std::move(path)), file_bytes_(file_bytes) {}

  [[nodiscard]] Handle open(const char* name, H5I_type_t kind) const;

  Handle handle_;
  std::string path_;
  double file_bytes_;
};

}  // namespace stiction::io::hdf5
