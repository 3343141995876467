#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "stiction/lcp/io.hpp"
#include "support/refusal.hpp"

namespace stiction::testing {

/// A Siconos LCP with M = [2 1; 0 4] and q = (-5, -4), whose solution is z = (2, 1).
inline constexpr std::string_view kSmallLcp = "2\n0\n2\n2\n2 2\n2 0\n1 4\n-5 -4\n";

/// A test with a directory of its own, which is removed afterwards.
class FileTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] std::string path(std::string_view name) const {
    return (directory_ / name).string();
  }

  /// Creates a file and returns its path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view contents) const;

  /// The names in the directory, sorted.
  [[nodiscard]] std::vector<std::string> listing() const;

 private:
  std::filesystem::path directory_;
};

std::string contents_of(const std::filesystem::path& file);

std::string gzipped(std::string_view text);

/// `text` with every `from` replaced.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// The files with this extension in a folder of $STICTION_DATA_DIR, sorted; none without it.
std::vector<std::filesystem::path> outside_files(std::string_view folder,
                                                 std::string_view extension);

/// Why a file cannot be read and made dense, or "accepted".
std::string refusal_of_file(const std::string& file, const io::ReadOptions& options = {});

/// A dense problem in the order in which people write it down.
struct Tableau {
  std::vector<std::vector<double>> rows{};
  std::vector<double> q{};
  std::vector<double> mu{};

  bool operator==(const Tableau&) const = default;
};

void PrintTo(const Tableau& tableau, std::ostream* out);

Tableau tableau_of(const std::string& file, const io::ReadOptions& options = {});

}  // namespace stiction::testing
