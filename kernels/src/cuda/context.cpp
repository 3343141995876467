#include "cuda/context.hpp"

#include <string>

#include "cuda/runtime.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/vendor.hpp"

namespace stiction::kernels::cuda {
namespace {

/// The driver is not linked, since a program must start without one. The runtime has loaded it.
struct Driver {
  explicit Driver(const VendorLibrary& library)
      : describe(STICTION_VENDOR_FUNCTION(library, cuGetErrorString)),
        get_card(STICTION_VENDOR_FUNCTION(library, cuDeviceGet)),
        primary_state(STICTION_VENDOR_FUNCTION(library, cuDevicePrimaryCtxGetState)),
        retain(STICTION_VENDOR_FUNCTION(library, cuDevicePrimaryCtxRetain)),
        release(STICTION_VENDOR_FUNCTION(library, cuDevicePrimaryCtxRelease_v2)),
        push(STICTION_VENDOR_FUNCTION(library, cuCtxPushCurrent_v2)),
        pop(STICTION_VENDOR_FUNCTION(library, cuCtxPopCurrent_v2)),
        create(library.find<Create>("cuCtxCreate_v2")),
        destroy(STICTION_VENDOR_FUNCTION(library, cuCtxDestroy_v2)) {}

  /// Every driver has this version, but CUDA 13's header declares only a later one.
  using Create = CUresult(CUcontext*, unsigned, CUdevice);

  decltype(&cuGetErrorString) describe;
  decltype(&cuDeviceGet) get_card;
  decltype(&cuDevicePrimaryCtxGetState) primary_state;
  decltype(&cuDevicePrimaryCtxRetain) retain;
  decltype(&cuDevicePrimaryCtxRelease_v2) release;
  decltype(&cuCtxPushCurrent_v2) push;
  decltype(&cuCtxPopCurrent_v2) pop;
  Create* create;
  decltype(&cuCtxDestroy_v2) destroy;
};

const Driver& driver() {
  static const Driver functions(VendorLibrary("cuda", 1));
  return functions;
}

void require_of_driver(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  driver().describe(status, &cause);
  throw DeviceError(std::string("CUDA could not ") + action + ": " +
                    (cause != nullptr ? cause : "unknown error"));
}

CUdevice card_of(const Device& device) {
  CUdevice card = 0;
  require_of_driver(driver().get_card(&card, device.index()), "find the device");
  return card;
}

}  // namespace

bool has_primary_context(const Device& device) {
  unsigned flags = 0;
  int active = 0;
  require_of_driver(driver().primary_state(card_of(device), &flags, &active), "find a context");
  return active != 0;
}

PrimaryContext::PrimaryContext(const Device& device) : card_(card_of(device)) {
  // The runtime then holds the context too, so that it outlives this scope.
  require(cudaInitDevice(device.index(), 0, 0), "open a context");
  CUcontext context = nullptr;
  require_of_driver(driver().retain(&context, card_), "open a context");
  const CUresult status = driver().push(context);
  if (status != CUDA_SUCCESS) driver().release(card_);
  require_of_driver(status, "select the device");
}

PrimaryContext::~PrimaryContext() {
  CUcontext context = nullptr;
  driver().pop(&context);
  driver().release(card_);
}

TemporaryContext::TemporaryContext(const Device& device) {
  require_of_driver(driver().create(&context_, 0, card_of(device)), "open a context");
}

// That pops it too.
TemporaryContext::~TemporaryContext() { driver().destroy(context_); }

}  // namespace stiction::kernels::cuda
