#include "fuzz/harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

namespace stiction::fuzz {
namespace {

namespace fs = std::filesystem;

class ScratchDirectory {
 public:
  ScratchDirectory() { require(mkdtemp(name_.data()) != nullptr, "a directory can be made"); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ScratchDirectory(ScratchDirectory&&) = delete;
  ScratchDirectory& operator=(ScratchDirectory&&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(name_, ignored);
  }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_ = fs::temp_directory_path() / "stiction-fuzz-XXXXXX";
};

const std::string& scratch_directory() {
  static const ScratchDirectory directory;
  return directory.name();
}

}  // namespace

fs::path scratch_path(std::string_view name) { return fs::path(scratch_directory()) / name; }

fs::path scratch_file(std::string_view name, std::string_view contents) {
  fs::path path = scratch_path(name);
  fs::remove(path);  // Truncating it instead makes some file systems flush to the disk.
  require(!(std::ofstream(path, std::ios::binary) << contents).fail(), "a file can be written");
  return path;
}

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("broken promise: " + std::string(promise));
}

void require_printable(std::span<const std::string> messages) {
  constexpr std::size_t kMost = 100;
  constexpr std::size_t kLongest = 1000;
  require(messages.size() <= kMost, "there are few messages");
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  for (const std::string& message : messages) {
    require(message.size() <= kLongest && std::none_of(message.begin(), message.end(), is_control),
            "a message is one short line, unlike: " + message);
  }
}

void require_well_formed(const InputError& error) {
  const std::string message = error.what();
  require_printable({&message, 1});
  require(message.starts_with(scratch_directory()),
          "an error begins with its file, unlike: " + message);
}

}  // namespace stiction::fuzz
