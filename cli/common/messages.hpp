#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stiction::cli {

/// A line on standard error, after the program's name.
void print_message(std::string_view message);

/// Each notice about a file or scene, and then the message if there is one.
void print_remarks(std::string_view subject, const std::vector<std::string>& notices,
                   std::string_view message);

/// Throws if standard output has not taken what was printed.
void flush_output();

}  // namespace stiction::cli
