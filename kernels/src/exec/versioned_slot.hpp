#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "exec/atomic.hpp"

namespace stiction::kernels::cuda {

template <class T>
struct Versioned {
  T value;
  bool current;  ///< Whether it had the version that was asked for.
};

/// A value that one block hands to others while a kernel runs, in global memory.
///
/// Each atomic word holds a part of the value, and says which version that is. A reader who sees
/// the version has the value, so a hand-off needs no fence and no second round trip.
template <class T, int kWordBytes = 8>
class VersionedSlot {
 public:
#ifdef __CUDACC__
  __device__ void post(const T& value, std::uint32_t version) {
    const auto parts = std::bit_cast<Parts>(value);
#pragma unroll
    for (int k = 0; k < kWords; ++k) {
      Word word{.version = version};
#pragma unroll
      for (int at = 0; at < kPartsPerWord && k * kPartsPerWord + at < kParts; ++at)
        word.parts[at] = parts[k * kPartsPerWord + at];
      store(words_[k], word);
    }
  }

  __device__ Versioned<T> read(std::uint32_t version) {
    std::array<Word, kWords> words;
#pragma unroll
    for (int k = 0; k < kWords; ++k) words[k] = load(words_[k]);
    Parts parts;
    bool current = true;
#pragma unroll
    for (int at = 0; at < kParts; ++at)
      parts[at] = words[at / kPartsPerWord].parts[at % kPartsPerWord];
#pragma unroll
    for (const Word& word : words) current &= word.version == version;
    return {std::bit_cast<T>(parts), current};
  }
#endif

 private:
  static constexpr int kParts = sizeof(T) / sizeof(std::uint32_t);
  static constexpr int kPartsPerWord = kWordBytes / sizeof(std::uint32_t) - 1;
  static constexpr int kWords = (kParts + kPartsPerWord - 1) / kPartsPerWord;
  using Parts = std::array<std::uint32_t, kParts>;

  struct alignas(kWordBytes) Word {
    std::array<std::uint32_t, kPartsPerWord> parts;
    std::uint32_t version;
  };

#ifdef __CUDACC__
  static __device__ void store(Word& to, const Word& word) {
    if constexpr (kWordBytes == 8) {
      store_relaxed(to, word);
    } else {
      const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(word);
      asm volatile("{ .reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.gpu.global.b128 [%0], w; }"
                   :
                   : "l"(__cvta_generic_to_global(&to)), "l"(halves[0]), "l"(halves[1])
                   : "memory");
    }
  }

  static __device__ Word load(Word& from) {
    if constexpr (kWordBytes == 8) {
      return load_relaxed(from);
    } else {
      std::array<std::uint64_t, 2> halves;
      asm volatile("{ .reg .b128 w; ld.relaxed.gpu.global.b128 w, [%2]; mov.b128 {%0, %1}, w; }"
                   : "=l"(halves[0]), "=l"(halves[1])
                   : "l"(__cvta_generic_to_global(&from))
                   : "memory");
      return std::bit_cast<Word>(halves);
    }
  }
#endif

  std::array<Word, kWords> words_;
};

}  // namespace stiction::kernels::cuda
