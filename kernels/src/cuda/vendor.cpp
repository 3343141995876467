#include "stiction/kernels/internal/vendor.hpp"

#include <dlfcn.h>

#include "stiction/kernels/errors.hpp"

namespace stiction::kernels {

VendorLibrary::VendorLibrary(std::string_view name, int major_version)
    : file_("lib" + std::string(name) + ".so." + std::to_string(major_version)),
      handle_(dlopen(file_.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) {
    handle_ = dlopen((STICTION_CUDA_LIBRARY_DIR "/" + file_).c_str(), RTLD_NOW);
  }
}

void* VendorLibrary::address_of(const char* symbol) const {
  if (!installed()) throw DeviceError(file_ + " is not installed");
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw DeviceError(file_ + " has no function " + symbol);
  return address;
}

}  // namespace stiction::kernels
