#include "import/bullet_file.hpp"

#include <charconv>
#include <cmath>

namespace stiction::importer {

Value Value::at(std::size_t index) const {
  if (index >= size()) refuse("{} has only {} elements", name(), size());
  const std::size_t stride = bytes_.size() / size();
  return {bytes_.substr(index * stride, stride), {name(), shape_.type, 1}, layout_, machine_};
}

std::optional<Value> Value::find(std::string_view member) const {
  if (size() != 1) return std::nullopt;
  for (const Type* type = shape_.type; type != nullptr && !type->members.empty();) {
    const auto found = std::ranges::find(type->members, member, &Member::name);
    if (found != type->members.end()) {
      const std::size_t stride =
          found->type == nullptr ? machine_.pointer_size : found->type->size[layout_];
      return Value(bytes_.substr(found->offset[layout_], found->count * stride), *found, layout_,
                   machine_);
    }
    const Member& base = type->members.front();
    type = base.count == 1 ? base.type : nullptr;
  }
  return std::nullopt;
}

Value Value::operator[](std::string_view member) const {
  const std::optional<Value> found = find(member);
  if (!found) {
    refuse("{} has no {}; the file is damaged, or in a format too early to hold it", name(),
           member);
  }
  return *found;
}

bool Value::is(std::string_view type) const {
  return shape_.type != nullptr && shape_.type->name == type && size() == 1;
}

double Value::real() const {
  if (!is("float") && !is("double")) refuse("{} is not a real number", name());
  const double value = is("float") ? cursor().read<float>() : cursor().read<double>();
  if (std::isnan(value)) refuse("{} is NaN", name());
  return value;
}

// The short types hold only flags and the indices of vertices, which Bullet reads as unsigned.
int Value::integer() const {
  if (is("char")) return cursor().read<std::uint8_t>();
  if (is("short")) return cursor().read<std::uint16_t>();
  if (!is("int")) refuse("{} is not an integer", name());
  return cursor().read<std::int32_t>();
}

int Value::integer(int least, int most) const {
  const int value = integer();
  if (value < least || value > most) {
    refuse("{} is {}, but must be from {} to {}", name(), value, least, most);
  }
  return value;
}

std::uint64_t Value::address() const {
  if (shape_.type != nullptr) refuse("{} is not a pointer", name());
  return cursor().read_address();
}

// BULLET, f or d for the precision, _ or - for pointers of 4 or 8 bytes, v or V for little or big
// endian, and three digits of the version.
Machine BulletFile::machine_of(std::string_view header) {
  constexpr std::string_view kMagic = "BULLET";
  if (header.empty()) refuse("is empty");
  if (!header.starts_with(kMagic.substr(0, header.size()))) refuse("is not a .bullet file");
  if (header.size() < kHeaderSize) refuse("is truncated: it ends within its header");
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::array<std::string_view, 6> kChoices{"fd", "_-", "vV", kDigits, kDigits, kDigits};
  for (std::size_t i = 0; i < kChoices.size(); ++i) {
    if (kChoices[i].find(header[kMagic.size() + i]) == std::string_view::npos) {
      refuse("is damaged: byte {} of its header is wrong", kMagic.size() + i);
    }
  }
  return {.pointer_size = header[7] == '-' ? 8U : 4U,
          .byte_order = header[8] == 'v' ? std::endian::little : std::endian::big};
}

BulletFile::BulletFile(std::string bytes)
    : bytes_(std::move(bytes)), machine_(machine_of(bytes_)), dna_(split_into_chunks(), machine_) {}

int BulletFile::version() const {
  int version = 0;
  std::from_chars(&bytes_[kHeaderSize - 3], &bytes_[kHeaderSize], version);
  return version;
}

// Returns the DNA. Bullet 2.76 wrote it bare, and later versions as a chunk.
std::string_view BulletFile::split_into_chunks() {
  Cursor cursor(std::string_view(bytes_).substr(kHeaderSize), machine_, "a chunk");
  while (!cursor.rest().starts_with("SDNA")) {
    if (cursor.rest().empty()) refuse("is truncated: it ends before its DNA");
    const std::string_view code = cursor.take(4);
    const auto length = cursor.read<std::uint32_t>();
    Chunk chunk{code, cursor.read_address(), cursor.read<std::int32_t>(),
                cursor.read<std::int32_t>()};
    if (code == "DNA1") break;  // Bullet forgets this length when it swaps a file's byte order.
    chunk.bytes = cursor.take(length);
    // A shape that is used alone and in a compound is written twice, so an address may repeat.
    chunk_at_.try_emplace(chunk.address, chunks_.size());
    chunks_.push_back(chunk);
  }
  return cursor.rest();
}

Value BulletFile::elements(const Chunk& chunk, std::size_t count) const {
  const Type& type = dna_.structure(chunk.type);
  if (std::cmp_not_equal(chunk.count, count)) {
    refuse("a chunk has {} of {}, not {}", chunk.count, type.name, count);
  }
  for (const Layout layout : {packed, padded}) {
    if (chunk.bytes.size() == count * type.size[layout]) {
      return {chunk.bytes, {type.name, &type, count}, layout, machine_};
    }
  }
  refuse("a chunk of {} bytes cannot be {} of {}", chunk.bytes.size(), count, type.name);
}

Value BulletFile::contents(const Chunk& chunk) const { return elements(chunk, 1); }

const Chunk& BulletFile::follow(const Value& pointer, std::string_view code) const {
  const auto found = chunk_at_.find(pointer.address());
  if (found == chunk_at_.end() || chunks_[found->second].code != code) {
    refuse("{} points to no {} chunk", pointer.name(), code);
  }
  return chunks_[found->second];
}

Value BulletFile::array(const Value& pointer, std::size_t count) {
  if (count == 0) return {{}, {pointer.name(), nullptr, 0}, packed, machine_};
  const Chunk& chunk = follow(pointer, "ARAY");
  // Each array has one owner. With many, a small file could ask for any amount of memory.
  array_bytes_read_ += chunk.bytes.size();
  if (array_bytes_read_ > bytes_.size()) refuse("{} shares its array with others", pointer.name());
  return elements(chunk, count);
}

}  // namespace stiction::importer
