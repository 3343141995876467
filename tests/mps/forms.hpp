#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace stiction::testing {

/// One of the small files in forms/. A build that has moved finds them from the repository's root.
inline std::string form(const std::string& name) {
  const bool in_place = std::filesystem::is_directory(STICTION_FORMS);
  return (std::filesystem::absolute(in_place ? STICTION_FORMS : "tests/mps/forms") / name).string();
}

/// The cells of a tab-separated file, without its heading.
inline std::vector<std::vector<std::string>> table_in(const std::filesystem::path& file) {
  std::istringstream lines(contents_of(file));
  std::vector<std::vector<std::string>> table;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    std::istringstream cells(line);
    table.emplace_back();
    for (std::string cell; std::getline(cells, cell, '\t');) table.back().push_back(cell);
  }
  return table;
}

}  // namespace stiction::testing
