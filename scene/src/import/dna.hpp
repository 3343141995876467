#pragma once

// A .bullet file ends with its DNA: the names, types and sizes of the members of every struct, as
// they were in the version that wrote it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "import/cursor.hpp"

namespace stiction::importer {

/// The DNA lists no padding, because Bullet's structs are meant to need none. Some of those with
/// doubles do, so a size or an offset has a second value: the one that a compiler gives it.
enum Layout : std::uint8_t { packed, padded };
using ByLayout = std::array<std::size_t, 2>;

struct Type;

struct Member {
  std::string_view name;
  const Type* type;  ///< Null for a pointer.
  std::size_t count;
  ByLayout offset{};
};

struct Type {
  std::string_view name;
  ByLayout size{};
  std::size_t alignment = 1;
  std::vector<Member> members{};  ///< None in a number.
  bool sound = false;             ///< Whether its members make up its size, and all are sound.
};

class Dna {
 public:
  /// Refers to the text in `bytes`.
  Dna(std::string_view bytes, Machine machine);
  Dna(const Dna&) = delete;
  Dna& operator=(const Dna&) = delete;

  /// Throws unless there is such a struct, and it is sound.
  [[nodiscard]] const Type& structure(std::int32_t index) const;
  [[nodiscard]] std::size_t bytes_after_end() const { return bytes_after_end_; }

 private:
  std::vector<Type> types_;
  std::vector<const Type*> structures_;
  std::size_t bytes_after_end_ = 0;
};

}  // namespace stiction::importer
