#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace stiction::io::hdf5 {

/// Hold one around all use of HDF5. It keeps HDF5 from printing its errors, and lets in one thread
/// at a time, which most builds of HDF5 need.
class Guard {
 public:
  Guard();
  ~Guard();

 private:
  std::scoped_lock<std::mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// Throws std::bad_alloc unless some MiB are left. HDF5 crashes if its small allocations fail.
void require_spare_memory();

/// Refuses `subject` with the reason that HDF5 gives for its last failure.
[[noreturn]] void refuse_last_call(std::string_view subject);

/// The result of an HDF5 call, unless it is negative and so a failure.
template <class Result>
Result checked(Result result, std::string_view subject) {
  if (result < 0) refuse_last_call(subject);
  return result;
}

/// Teaches HDF5 to unpack h5py's LZF, if the build has liblzf.
void register_lzf();

/// The name and number of the first filter in a dataset's creation properties that HDF5 lacks, or
/// nothing.
std::string missing_filter(hid_t creation);

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  Handle(hid_t id, std::string_view subject) : id_(checked(id, subject)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t id() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace stiction::io::hdf5
