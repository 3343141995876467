#include "cli/common/json_line.hpp"

#include <nlohmann/json.hpp>

namespace stiction::cli {

std::string json_line(const std::vector<JsonField>& fields) {
  using Json = nlohmann::ordered_json;
  Json object = Json::object();
  for (const JsonField& field : fields) {
    object[std::string(field.name)] =
        std::visit([](const auto& value) { return Json(value); }, field.value);
  }
  return object.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace stiction::cli
