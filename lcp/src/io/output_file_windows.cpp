// Windows has no descriptors with paths, and cannot rename a file that is open.

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "io/refuse.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {
namespace {

namespace fs = std::filesystem;

void require_no(std::error_code failure) {
  if (failure) refuse("cannot be written: {}", failure.message());
}

/// A neighbour of its destination, so that no reader ever sees a part of a file.
class Draft {
 public:
  explicit Draft(const fs::path& path) {
    std::error_code failure;
    destination_ = fs::absolute(path, failure);
    require_no(failure);
    std::error_code absent;
    if (fs::is_directory(path, absent)) require_no(make_error_code(std::errc::is_a_directory));
    if (!fs::is_directory(destination_.parent_path(), absent)) {
      refuse("cannot be written: its directory does not exist");
    }
    std::random_device random;
    path_ = destination_.parent_path() / fmt::format(".stiction-{:08x}{:08x}", random(), random());
    file_.open(path_, std::ios::binary);
    require_good();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    file_.close();
    std::error_code renamed;
    fs::remove(path_, renamed);
  }

  void append(std::string_view text) {
    file_ << text;
    require_good();
  }

  void commit() {
    file_.close();
    require_good();
    std::error_code failure;
    fs::rename(path_, destination_, failure);
    require_no(failure);
  }

 private:
  void require_good() const {
    if (!file_) require_no({errno == 0 ? EIO : errno, std::generic_category()});
  }

  fs::path destination_;
  fs::path path_;
  std::ofstream file_;
};

}  // namespace

void write_text(const fs::path& path, const std::function<std::string()>& next_piece) {
  naming_file(path, [&] {
    Draft draft(path);
    for (std::string text = next_piece(); !text.empty(); text = next_piece()) draft.append(text);
    draft.commit();
  });
}

// An open file cannot be removed here.
void remove_unfinished_files() noexcept {}

void check_writable(const fs::path& path) {
  naming_file(path, [&] { const Draft trial(path); });
}

}  // namespace stiction::io
