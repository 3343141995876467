#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstring>
#include <optional>
#include <random>
#include <system_error>

#include "io/refuse.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {
namespace {

namespace fs = std::filesystem;

/// The kernel's own limit.
constexpr int kMaxLinks = 40;

constexpr std::string_view kDraftPrefix = ".stiction-";

[[noreturn]] void refuse_write(int code) {
  refuse("cannot be written: {}", std::generic_category().message(code));
}

template <class Integer>
Integer checked(Integer system_result) {
  if (system_result < 0) refuse_write(errno);
  return system_result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(checked(number)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// Where a path leads once its links are followed.
struct Destination {
  fs::path path{};
  std::optional<int> descriptor{};  ///< If it names one that this process has open.
  std::optional<mode_t> mode{};     ///< If it exists.
};

bool is_stream(const Destination& to) { return to.mode && !S_ISREG(*to.mode); }

/// /dev/stdout and /dev/fd/N lead here. Opening one anew would lose the offset of a redirection.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code absent;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", absent)) return std::nullopt;
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

/// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
Destination follow_links(const fs::path& start) {
  fs::path path = "." / start;
  for (int links = 0; links < kMaxLinks; ++links) {
    if (const std::optional<int> descriptor = descriptor_named(path)) return {path, descriptor};
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return {path};
    path = path.parent_path() / target;
  }
  refuse_write(ELOOP);
}

Destination writable_destination(const fs::path& path) {
  Destination to = follow_links(path);
  if (to.descriptor) {
    if ((checked(fcntl(*to.descriptor, F_GETFL)) & O_ACCMODE) == O_RDONLY) refuse_write(EBADF);
    return to;
  }
  struct stat status {};
  if (stat(to.path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) refuse_write(EISDIR);
    checked(access(to.path.c_str(), W_OK));
    to.mode = status.st_mode;
  } else if (errno != ENOENT) {
    refuse_write(errno);
  }
  if (!is_stream(to) && access(to.path.parent_path().c_str(), W_OK | X_OK) != 0) {
    if (errno == ENOENT) refuse("cannot be written: its directory does not exist");
    refuse_write(errno);
  }
  return to;
}

using Pieces = std::function<std::string()>;

void write_all(int descriptor, const Pieces& next_piece) {
  for (std::string piece = next_piece(); !piece.empty(); piece = next_piece()) {
    for (std::string_view rest = piece; !rest.empty();) {
      const ssize_t count = write(descriptor, rest.data(), rest.size());
      if (count < 0 && errno == EINTR) continue;
      rest.remove_prefix(static_cast<std::size_t>(checked(count)));
    }
  }
}

/// Writes a neighbour and renames it, so that no reader and no crash ever sees a part.
void replace(const Destination& to, const Pieces& next_piece) {
  std::random_device random;
  const fs::path draft =
      to.path.parent_path() / fmt::format("{}{:08x}{:08x}", kDraftPrefix, random(), random());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  try {
    // Some file systems have no permissions to keep, so a failure here is no reason to stop.
    if (to.mode) fchmod(file.number(), *to.mode & ACCESSPERMS);
    write_all(file.number(), next_piece);
    checked(fsync(file.number()));
    checked(rename(draft.c_str(), to.path.c_str()));
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

// A failure leaves the path as it was. A symbolic link is followed and kept. A pipe, a device or an
// open descriptor such as /dev/stdout is written in place.
void write_text(const fs::path& path, const Pieces& next_piece) {
  naming_file(path, [&] {
    const Destination to = writable_destination(path);
    if (to.descriptor) {
      write_all(*to.descriptor, next_piece);
    } else if (is_stream(to)) {
      write_all(Descriptor(open(to.path.c_str(), O_WRONLY | O_CLOEXEC)).number(), next_piece);
    } else {
      replace(to, next_piece);
    }
  });
}

// A draft is open for as long as it exists, so the kernel knows them all.
void remove_unfinished_files() noexcept {
  constexpr int kMostDescriptors = 1024;
  for (int descriptor = 0; descriptor < kMostDescriptors; ++descriptor) {
    const int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) != O_WRONLY) continue;
    std::array<char, 32> link{"/proc/self/fd/"};
    std::to_chars(link.data() + std::strlen(link.data()), &link.back(), descriptor);
    std::array<char, PATH_MAX + 1> target{};
    if (readlink(link.data(), target.data(), PATH_MAX) < 0) continue;
    const std::string_view path = target.data();
    if (path.find(kDraftPrefix, path.rfind('/')) == path.rfind('/') + 1) unlink(target.data());
  }
}

void check_writable(const fs::path& path) {
  naming_file(path, [&] { writable_destination(path); });
}

}  // namespace stiction::io
