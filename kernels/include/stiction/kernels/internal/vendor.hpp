#pragma once

#include <string>
#include <string_view>

namespace stiction::kernels {

/// One of NVIDIA's libraries, loaded when it is first needed and never unloaded. Linking them would
/// add a gigabyte to every installation, and their load time to every start.
class VendorLibrary {
 public:
  /// Such as ("cublas", CUBLAS_VER_MAJOR). It looks where the system's loader does, and then in the
  /// toolkit that built this program.
  VendorLibrary(std::string_view name, int major_version);

  [[nodiscard]] bool installed() const { return handle_ != nullptr; }

  /// Throws DeviceError if there is no such function.
  template <class Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace stiction::kernels

/// The function that the library's header declares as `name`, which must not be a macro.
#define STICTION_VENDOR_FUNCTION(library, name) (library).template find<decltype(name)>(#name)
