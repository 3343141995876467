#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Sizes are doubles here, so that no product of a header's claims can wrap around.
namespace stiction {

/// The bytes that this process can still take: the least of what the machine, its control groups
/// and its resource limits leave. `root` holds proc/ and sys/.
double available_memory(const std::filesystem::path& root = "/");

/// Refuses `what` if it needs more than is available. Linux grants such an allocation, and kills
/// the process once the pages are used.
void require_memory(double bytes, std::string_view what);

/// Returns a text such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace stiction
