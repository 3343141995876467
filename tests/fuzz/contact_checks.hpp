#pragma once

#include <filesystem>

namespace stiction::fuzz {

/// Reads a contact problem and, unless it is refused, builds and checks each of its forms.
bool read_and_check_contacts(const std::filesystem::path& path,
                             const std::filesystem::path& rhs = {});

}  // namespace stiction::fuzz
