#pragma once

// A .bullet file is a header, then chunks, then the DNA. A chunk is an array of structs as they lay
// in memory, and its old address is what pointers in other chunks hold.
//
// Bullet's own loader trusts every length, pointer, count and index. Here each is checked as it is
// followed, and members are found by name, so one reader serves every version and precision.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "import/dna.hpp"

namespace stiction::importer {

/// A struct, a number or a pointer in a file, or an array of them. Whatever is asked of it that it
/// does not hold throws InputError.
class Value {
 public:
  Value(std::string_view bytes, const Member& shape, Layout layout, Machine machine)
      : bytes_(bytes), shape_(shape), layout_(layout), machine_(machine) {}

  [[nodiscard]] std::string_view name() const { return shape_.name; }
  /// The same under another name, for messages.
  [[nodiscard]] Value named(std::string_view name) const {
    return {bytes_, {name, shape_.type, shape_.count}, layout_, machine_};
  }
  [[nodiscard]] std::size_t size() const { return shape_.count; }
  [[nodiscard]] Value at(std::size_t index) const;

  /// Bullet's structs inherit by having their base as the first member, so that is searched too.
  [[nodiscard]] std::optional<Value> find(std::string_view member) const;
  [[nodiscard]] bool has(std::string_view member) const { return find(member).has_value(); }
  [[nodiscard]] Value operator[](std::string_view member) const;

  /// Never NaN.
  [[nodiscard]] double real() const;
  [[nodiscard]] int integer() const;
  [[nodiscard]] int integer(int least, int most) const;
  [[nodiscard]] bool flag() const { return integer() != 0; }
  [[nodiscard]] std::uint64_t address() const;

 private:
  [[nodiscard]] bool is(std::string_view type) const;
  [[nodiscard]] Cursor cursor() const { return {bytes_, machine_, shape_.name}; }

  std::string_view bytes_;
  Member shape_;
  Layout layout_;
  Machine machine_;
};

struct Chunk {
  std::string_view code;  ///< Such as RBDY for a rigid body.
  std::uint64_t address;
  std::int32_t type;
  std::int32_t count;
  std::string_view bytes{};
};

class BulletFile {
 public:
  static constexpr std::size_t kHeaderSize = 12;

  /// Throws unless these are the first bytes of a .bullet file.
  static Machine machine_of(std::string_view header);

  explicit BulletFile(std::string bytes);

  /// Such as 276 for Bullet 2.76.
  [[nodiscard]] int version() const;
  [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }
  [[nodiscard]] std::size_t bytes_after_end() const { return dna_.bytes_after_end(); }

  /// The one struct in a chunk.
  [[nodiscard]] Value contents(const Chunk& chunk) const;

  /// The chunk that a pointer leads to, which must have this code.
  [[nodiscard]] const Chunk& follow(const Value& pointer, std::string_view code) const;

  /// The array that a pointer leads to, which must have this many elements.
  [[nodiscard]] Value array(const Value& pointer, std::size_t count);

 private:
  std::string_view split_into_chunks();
  [[nodiscard]] Value elements(const Chunk& chunk, std::size_t count) const;

  std::string bytes_;
  Machine machine_;
  std::vector<Chunk> chunks_;
  std::unordered_map<std::uint64_t, std::size_t> chunk_at_;
  std::size_t array_bytes_read_ = 0;
  Dna dna_;
};

}  // namespace stiction::importer
