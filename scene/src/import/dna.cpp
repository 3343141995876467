#include "import/dna.hpp"

#include <algorithm>
#include <charconv>

namespace stiction::importer {
namespace {

// Indices and sizes are stored in 16 bits.
constexpr std::size_t kLimit = std::size_t{1} << 16;

// Bullet nests its structs six deep.
constexpr int kMaxNesting = 16;

// Names end up in messages. Those of Bullet have fewer than 50 characters.
constexpr std::size_t kLongestName = 200;

std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// Each section starts with a tag, at a multiple of 4 bytes from the start of the DNA.
void enter_section(Cursor& cursor, std::size_t dna_size, std::string_view tag) {
  const std::size_t position = dna_size - cursor.rest().size();
  cursor.take(rounded_up(position, 4) - position);
  if (cursor.take(4) != tag) refuse("is damaged: its DNA lacks the section {}", tag);
}

std::size_t read_count(Cursor& cursor) {
  const auto count = cursor.read<std::uint32_t>();
  if (count > kLimit) refuse("is damaged: its DNA claims {} entries", count);
  return count;
}

std::vector<std::string_view> read_texts(Cursor& cursor) {
  std::vector<std::string_view> texts(read_count(cursor));
  for (std::string_view& text : texts) {
    text = cursor.read_text();
    if (text.size() > kLongestName ||
        !std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
      refuse("is damaged: a name in its DNA is not text");
    }
  }
  return texts;
}

template <class Entry>
Entry& read_entry(Cursor& cursor, std::vector<Entry>& entries) {
  const auto index = cursor.read<std::uint16_t>();
  if (index >= entries.size()) refuse("is damaged: an index in its DNA is out of range");
  return entries[index];
}

/// From a declarator such as "m_mass", "*m_name" or "m_el[3][4]".
Member declared(std::string_view declarator, const Type& type) {
  const std::size_t start = std::min(declarator.find_first_not_of("*("), declarator.size());
  std::string_view rest = declarator.substr(start);
  Member member{rest.substr(0, rest.find('[')), start > 0 ? nullptr : &type, 1};
  for (auto bracket = rest.find('['); bracket != std::string_view::npos; bracket = rest.find('[')) {
    rest.remove_prefix(bracket + 1);
    std::uint16_t extent = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    member.count = std::min(member.count * extent, kLimit);
  }
  return member;
}

/// Places the members of a struct, if all their types are sound by now.
void lay_out(Type& type, std::size_t pointer_size) {
  const Type pointer{.name = "", .size = {pointer_size, pointer_size}, .alignment = pointer_size};
  ByLayout end{};
  for (Member& member : type.members) {
    if (member.type != nullptr && !member.type->sound) return;
    const Type& element = member.type == nullptr ? pointer : *member.type;
    member.offset = {end[packed], rounded_up(end[padded], element.alignment)};
    for (const Layout layout : {packed, padded}) {
      end[layout] = member.offset[layout] + member.count * element.size[layout];
    }
    type.alignment = std::max(type.alignment, element.alignment);
  }
  type.size[padded] = rounded_up(end[padded], type.alignment);
  type.sound = end[packed] == type.size[packed];
}

}  // namespace

Dna::Dna(std::string_view bytes, Machine machine) {
  Cursor cursor(bytes, machine, "its DNA");
  enter_section(cursor, bytes.size(), "SDNA");
  enter_section(cursor, bytes.size(), "NAME");
  std::vector<std::string_view> declarators = read_texts(cursor);
  enter_section(cursor, bytes.size(), "TYPE");
  for (const std::string_view name : read_texts(cursor)) types_.push_back({name});
  enter_section(cursor, bytes.size(), "TLEN");
  for (Type& type : types_) type.size.fill(cursor.read<std::uint16_t>());

  enter_section(cursor, bytes.size(), "STRC");
  structures_.resize(read_count(cursor));
  for (const Type*& structure : structures_) {
    Type& type = read_entry(cursor, types_);
    if (!type.members.empty()) refuse("is damaged: its DNA defines {} twice", type.name);
    for (int left = cursor.read<std::uint16_t>(); left > 0; --left) {
      const Type& member_type = read_entry(cursor, types_);
      type.members.push_back(declared(read_entry(cursor, declarators), member_type));
    }
    structure = &type;
  }
  bytes_after_end_ = cursor.rest().size();

  for (Type& type : types_) {
    type.sound = type.members.empty() && type.size[packed] > 0;
    if (type.sound) type.alignment = std::min<std::size_t>(type.size[packed], 8);
  }
  // Each pass settles one more level of nesting, so a struct that contains itself never is sound.
  for (int pass = 0; pass < kMaxNesting; ++pass) {
    for (Type& type : types_) {
      if (!type.sound && !type.members.empty()) lay_out(type, machine.pointer_size);
    }
  }
}

const Type& Dna::structure(std::int32_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, structures_.size())) {
    refuse("its type {} is not in the DNA", index);
  }
  const Type& type = *structures_[index];
  if (!type.sound) refuse("the DNA's members of {} do not make up its size", type.name);
  return type;
}

}  // namespace stiction::importer
