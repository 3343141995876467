#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace stiction::cli {

struct JsonField {
  std::string_view name;
  std::variant<std::string_view, double, std::int64_t, bool, std::nullptr_t,
               std::vector<std::string>, std::vector<double>, std::vector<std::int64_t>>
      value;
};

/// The fields, in order, as one JSON object without a line break. It is valid whatever they hold:
/// a number that is not finite becomes null, and a byte that is not UTF-8 becomes U+FFFD.
std::string json_line(const std::vector<JsonField>& fields);

}  // namespace stiction::cli
