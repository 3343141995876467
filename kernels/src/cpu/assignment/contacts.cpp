#include "math/assignment/contacts.hpp"

#include <algorithm>

#include "backends.hpp"
#include "stiction/kernels/internal/contact_matching.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::kernels::cpu {
namespace {

template <class T>
class CpuFrameMatcher final : public FrameMatcher<T> {
 public:
  explicit CpuFrameMatcher(const Device& device) : storage_(device) {}

  STICTION_FLATTEN void match(const TwoFrames<T>& frames) override {
    using hungarian::kNone;
    const hungarian::ContactMatching<T> matching = storage_.reserve(frames);
    std::fill_n(matching.table, matching.slots, hungarian::PairSlot{kNone, kNone});
    *matching.counts = {};
    for (int index = 0; index < matching.contacts(); ++index) matching.enlist(index);
    for (int pair = 0; pair < matching.counts->pairs; ++pair) matching.assign(pair);
    for (int index = 0; index < frames.current_count; ++index) matching.carry(index);
  }

 private:
  hungarian::ContactMatchingStorage<T> storage_;
};

}  // namespace

STICTION_PROVIDE(FrameMatcher, automatic, CpuFrameMatcher)

}  // namespace stiction::kernels::cpu
