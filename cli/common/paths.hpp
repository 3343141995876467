#pragma once

// Where a command's input comes from, and where its output goes.

#include <sys/stat.h>

#include <filesystem>
#include <string>

namespace stiction::cli {

/// Unlike std::filesystem::equivalent, this also compares pipes and terminals.
inline bool same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/// Whether it is a pipe, a terminal or a device, which gives its bytes only once.
inline bool is_stream(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_other(path, absent);
}

/// Whether one output would replace the other. Neither need exist yet.
inline bool outputs_collide(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty() || same_file(a, "/dev/null")) return false;
  const auto resolved = [](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name));
  };
  return same_file(a, b) || resolved(a) == resolved(b);
}

inline bool takes_stdout(const std::string& output) {
  return same_file(output, "/dev/stdout") && !same_file(output, "/dev/null");
}

}  // namespace stiction::cli
