// Seeded families of cost tables. None with ids may be misread, and few without may be refused.

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "stiction/lcp/cost_file.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

using Table = std::vector<std::vector<std::string>>;
using Names = std::vector<std::string>;
using Sides = std::pair<int, int>;

constexpr int kDraws = 100;
constexpr std::array kSides{Sides{3, 3}, Sides{4, 4}, Sides{5, 5}, Sides{4, 3},  Sides{4, 6},
                            Sides{6, 4}, Sides{3, 5}, Sides{8, 8}, Sides{12, 12}};

Table with_header(Table table, const Names& names) {
  table.insert(table.begin(), names);
  return table;
}

Table with_column(Table table, const Names& cells, int at) {
  for (std::size_t row = 0; row < table.size(); ++row) {
    table[row].insert(table[row].begin() + at, cells[row]);
  }
  return table;
}

Names words(int count) {
  const Names all{"paint", "weld", "cut", "drill", "sand", "glue", "pack",
                  "ship",  "test", "mix", "bake",  "fold", "sew"};
  return {all.begin(), all.begin() + count};
}

class CostFamilies : public FileTest {
 protected:
  struct Counts {
    int misread = 0;
    int refused = 0;
  };

  // The standard's distributions differ between libraries, and its engines do not.
  int draw(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  Table costs(Sides sides, int greatest) {
    Table table(sides.first, Names(sides.second));
    for (Names& row : table) {
      for (std::string& cell : row) cell = std::to_string(1 + draw(greatest));
    }
    return table;
  }

  /// `count` of the `range` numbers from `base` on.
  Names ids(int count, int base, int range, bool sorted) {
    std::vector<int> numbers(range);
    std::iota(numbers.begin(), numbers.end(), base);
    for (int k = 0; k < count; ++k) std::swap(numbers[k], numbers[k + draw(range - k)]);
    if (sorted) std::sort(numbers.begin(), numbers.begin() + count);
    Names names(count);
    for (int k = 0; k < count; ++k) names[k] = std::to_string(numbers[k]);
    return names;
  }

  void count(Counts& counts, const Table& saved, const Table& meant) const {
    std::string text;
    for (const Names& row : saved) {
      for (const std::string& cell : row) text += cell + ',';
      text.back() = '\n';
    }
    std::vector<double> expected;
    for (const Names& row : meant) {
      for (const std::string& cell : row) expected.push_back(std::stod(cell));
    }
    try {
      counts.misread += io::read_costs(write("costs.csv", text)).costs != expected ? 1 : 0;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::AnyOf(::testing::HasSubstr("--header"),
                                                 ::testing::HasSubstr("--labels")))
          << text;
      ++counts.refused;
    }
  }

  /// `save` gets the costs, and their rows and columns.
  template <class Save>
  Counts count_family(int greatest, const Save& save) {
    Counts counts;
    for (const Sides& sides : kSides) {
      for (int k = 0; k < kDraws; ++k) {
        const Table table = costs(sides, greatest);
        count(counts, save(table, sides.first, sides.second), table);
      }
    }
    return counts;
  }

  template <class Save>
  void expect_none_misread(const char* family, const Save& save) {
    for (const int greatest : {9, 99}) {
      EXPECT_EQ(count_family(greatest, save).misread, 0) << family << " up to " << greatest;
    }
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(CostFamilies, NoneWithIdsIsMisread) {
  for (const int base : {0, 1}) {
    expect_none_misread("a shuffled index", [&](const Table& table, int n, int) {
      return with_column(table, ids(n, base, n, false), 0);
    });
    expect_none_misread("shuffled columns", [&](const Table& table, int, int m) {
      return with_header(table, ids(m, base, m, false));
    });
    expect_none_misread("ids in the last column", [&](const Table& table, int n, int m) {
      return with_header(with_column(table, ids(n, base, n, false), m), words(m + 1));
    });
  }
  expect_none_misread("ids in any column", [&](const Table& table, int n, int m) {
    return with_header(with_column(table, ids(n, 1, n, true), draw(m + 1)), words(m + 1));
  });
  expect_none_misread("a filtered index", [&](const Table& table, int n, int) {
    return with_column(table, ids(n, 0, 3 * n, true), 0);
  });
  expect_none_misread("filtered columns", [&](const Table& table, int, int m) {
    return with_header(table, ids(m, 0, 3 * m, true));
  });
}

TEST_F(CostFamilies, FewWithoutIdsAreRefused) {
  constexpr int kTables = kDraws * static_cast<int>(kSides.size());
  for (const int greatest : {9, 99}) {
    const Counts bare = count_family(greatest, [](const Table& table, int, int) { return table; });
    EXPECT_EQ(bare.misread, 0);
    EXPECT_LE(bare.refused, kTables / 20) << "up to " << greatest;

    const Counts by_default = count_family(greatest, [&](const Table& table, int n, int m) {
      Names header = ids(m, 0, m, true);
      header.insert(header.begin(), "");
      return with_header(with_column(table, ids(n, 0, n, true), 0), header);
    });
    EXPECT_EQ(by_default.misread + by_default.refused, 0) << "up to " << greatest;
  }
}

TEST_F(CostFamilies, SquaresOfRanksAreRead) {
  Counts counts;
  for (const int n : {2, 3, 4, 5, 8}) {
    for (int k = 0; k < kDraws; ++k) {
      Table table(n);
      for (Names& row : table) row = ids(n, 1, n, false);
      count(counts, table, table);
    }
  }
  EXPECT_EQ(counts.misread + counts.refused, 0);
}

}  // namespace
}  // namespace stiction::testing
