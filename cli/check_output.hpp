#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace stiction::cli {

/// Throws InputError if the option's `path` cannot be written, is one of the `inputs`, or is the
/// standard output that `json` needs. An empty path was not given.
void check_output(std::string_view option, const std::string& path,
                  std::initializer_list<std::string> inputs, bool json);

}  // namespace stiction::cli
