#pragma once

#include <string>
#include <string_view>

namespace stiction::cli {

/// XXH64 with the seed 0, as the 16 digits that `xxhsum` prints.
std::string digest_of_text(std::string_view text);

/// The same of a file's bytes. Throws InputError if it cannot be read, or is no regular file.
std::string digest_of_file(const std::string& path);

}  // namespace stiction::cli
