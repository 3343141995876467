// What the libraries ask of the compiler and the operating system, beyond standard C++. Where a
// platform lacks one of the hints, it does nothing.

#pragma once

#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <span>

// Inlines everything that a function calls. Under a sanitizer that would take minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || !defined(__GNUC__)
#define STICTION_FLATTEN
#else
#define STICTION_FLATTEN __attribute__((flatten))
#endif

namespace stiction::platform {

/// The values are those of GCC's hint of locality.
enum class Cache : std::uint8_t { second = 2, first = 3 };

template <Cache kInto = Cache::first>
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, static_cast<int>(kInto));
#endif
}

/// With small pages, every few lines of a large matrix cost a walk of the page table, and its first
/// use a fault for each page. This is only advice, so a refusal does no harm.
void advise_huge_pages(void* data, std::size_t bytes);

/// Lets the calling thread run on these cores, and no others.
void bind_thread(std::span<const int> cores);

/// How a thread rounds, and whether it flushes denormals to zero.
class FloatMode {
 public:
  static FloatMode of_this_thread();
  void apply() const;

 private:
  std::fenv_t environment_{};
#if defined(__MINGW32__) && defined(__SSE__)
  // MinGW's fesetenv sets only the x87 unit, which float and double do not use.
  unsigned sse_ = 0;
#endif
};

struct ForkHandlers {
  void (*before)() = nullptr;
  void (*in_parent)() = nullptr;
  void (*in_child)() = nullptr;
};

void on_fork(ForkHandlers handlers) noexcept;

/// In bytes, and infinite where there is none.
struct MemoryLimits {
  double address_space;
  double data;
};

MemoryLimits memory_limits();

}  // namespace stiction::platform
