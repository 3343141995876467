#pragma once

// An outcome as ranks send it, and as `--out-dir` keeps it. Later releases must read the latter.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "cli/common/outcome.hpp"

namespace stiction::cli {

nlohmann::ordered_json outcome_to_json(const Outcome& outcome);

/// Throws if a field is missing or has no such value.
Outcome outcome_from_json(const nlohmann::ordered_json& json);

/// The same as a message, and back.
std::string encode_outcome(const Outcome& outcome);
Outcome decode_outcome(const std::string& text);

}  // namespace stiction::cli
