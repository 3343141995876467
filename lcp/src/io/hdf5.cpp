#include "io/hdf5.hpp"

#include <cstdlib>
#include <new>
#include <string>

#include "io/refuse.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::io::hdf5 {
namespace {

// Where there are forks it needs no constructor to run, so none finds it half made.
std::mutex library_mutex;  // NOLINT(*-non-const-global-variables)

// A fork waits until no thread is inside HDF5. The child has no such thread, and would inherit the
// lock, and HDF5's own, held for ever.
[[gnu::constructor]] void lock_around_forks() {
  constexpr auto kUnlock = [] { library_mutex.unlock(); };
  platform::on_fork(
      {.before = [] { library_mutex.lock(); }, .in_parent = kUnlock, .in_child = kUnlock});
}

void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* reason) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(reason) = error->desc;
  return 0;
}

}  // namespace

Guard::Guard() : lock_(library_mutex) {
  require_spare_memory();
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  silence();
}

Guard::~Guard() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

void require_spare_memory() {
  constexpr std::size_t kSpareBytes = std::size_t{4} << 20U;
  void* volatile const room = ::operator new(kSpareBytes);
  ::operator delete(room);
}

void refuse_last_call(std::string_view subject) {
  // HDF5 leaks what it has read of a damaged file, and would complain of that as the program exits.
  static std::once_flag registered;
  std::call_once(registered, [] { static_cast<void>(std::atexit(silence)); });

  std::string reason = "no reason given";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  refuse("HDF5 failed on {}: {}", subject, reason.substr(0, reason.find('\n')));
}

}  // namespace stiction::io::hdf5
