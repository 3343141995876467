#include "stiction/lcp/cost_file.hpp"

#include <map>

#include "assignment/cost_case.hpp"
#include "kernels/backend_test.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CostFiles : public FileTest {
 protected:
  [[nodiscard]] io::CostFile read(std::string_view text, std::string_view name = "costs.csv",
                                  const io::CostReadOptions& options = {}) const {
    return io::read_costs(write(name, text), options);
  }

  [[nodiscard]] std::string refusal(std::string_view text,
                                    std::string_view name = "costs.csv") const {
    return refusal_of([&] { return read(text, name); });
  }
};

TEST_F(CostFiles, ReadsOneTableInEveryDress) {
  for (const std::string_view text : {
           "1.5,-2,inf\n4,5,6\n",
           "\uFEFF1.5,-2,Inf\r\n\r\n4,5,6",
           "1,5;-2;INF\n;;\n4;5;6;\n",
           "1,5\t\u22122\t\u221E\n4\t5\t6\n",
           "\"1,5\",\"-2\",Infinity\n4,5,6\n",
           " 1.5  -2 inf\n 4 5 6e0 \n",
           "1.5,\t-2,\tinf\t\n4,\t5,\t6\t\n",
           "sep=|\n1.5|-2|inf\n4|5|6\n",
           ",,,,\n,1.5,-2,inf,\n,4,5,6,\n",
           "# made by hand\nA,B,C\n1.5,-2,inf\n4,5,6\n",
           "Ann,1.5,-2,inf\nNan,4,5,6\n",
           "Costs; in euros\n\nwho,A,\"B,\nb\",C\nAnn,1.5,-2,inf\n12\" Bo,4,5,6\n",
           ",0,1,2\n0,1.5,-2,inf\n1,4,5,6\n",
           ",2021,2022,2023\nAnn,1.5,-2,inf\nBo,4,5,6\n",
           ",A,B,C\n17,1.5,-2,inf\n4,4,5,6\n",
           "\"A\" \"B\" \"C\"\n\"1\" 1.5 -2 Inf\n\"2\" 4 5 6\n",
       }) {
    SCOPED_TRACE(text);
    const io::CostFile file = read(text);
    EXPECT_EQ(file.rows, 2);
    EXPECT_THAT(file.costs, ElementsAre(1.5, -2, kNever, 4, 5, 6));
  }
}

TEST_F(CostFiles, KeepsNames) {
  const io::CostFile file = read("who;\"A \"\"1\"\"\";B\n\"Lee; Ann\";1;5\nBo;3;4\n");
  EXPECT_THAT(file.column_names, ElementsAre("A \"1\"", "B"));
  EXPECT_THAT(file.row_names, ElementsAre("Lee; Ann", "Bo"));
  EXPECT_TRUE(file.notices.empty());
}

TEST_F(CostFiles, TellsWhatItGuessedAndCanBeOverruled) {
  constexpr std::string_view kNumbered = "id,A,B\n1,7,8\n2,9,6\n";
  EXPECT_EQ(read(kNumbered).columns, 2);
  EXPECT_THAT(read(kNumbered).notices, ElementsAre(HasSubstr("taken for labels")));
  EXPECT_EQ(read(kNumbered, "a.csv", {.labels = false}).columns, 3);

  constexpr std::string_view kCounted = "who,1,2\nAnn,7,8\nBo,9,6\n";
  EXPECT_THAT(read(kCounted).notices, ElementsAre(HasSubstr("taken for a header")));
  EXPECT_EQ(read(kCounted, "a.csv", {.header = false}).rows, 3);
  EXPECT_EQ(read("Ann,1,2\nBo,9,6\n").rows, 2);
  EXPECT_EQ(read("who,2021,2022,2023\nAnn,7,8,1\nBo,9,6,1\nCy,1,1,1\n").rows, 3);
  for (const char* text : {"who,1,2\nAnn,7,8\nBo,9,6\nCy,5,3\n", "who,11,12,13\nAnn,7,8,1\n",
                           "id,A,B\n11,7,8\n12,9,6\n13,5,3\n"}) {
    EXPECT_THAT(read(text).notices, ElementsAre(HasSubstr("taken for costs"))) << text;
  }
  EXPECT_THAT(read("bay,A,B\n# 1,5,6\nx,7,9\n").notices, ElementsAre(HasSubstr("as a remark")));
  EXPECT_THAT(read("\n").notices, ElementsAre(HasSubstr("no costs")));
}

TEST_F(CostFiles, RefusesBadCellsWithTheirPlace) {
  const std::map<std::string_view, std::string_view> causes{
      {"1,2,3\n\n4,NaN,6\n", "row 3, column 2: 'NaN' is not a number"},
      {"1,two,3\n4,5,6\n", "row 1, column 2: expected a number, found 'two'"},
      {"one,2,3\n4,5,6\n", "row 1, column 1: expected a number"},
      {"NaN,NaN\n4,5\n", "row 1, column 1: 'NaN'"},
      {"NA,1\nNA,5\n", "row 1, column 1: 'NA'"},
      {",2,3\n4,5,6\n", "row 1, column 1: the cell is empty"},
      {"w,A,B\nAnn,1,2\nBo,,3\n", "row 3, column 2: the cell is empty"},
      {"1,2,3\n4,5\n7,8,9\n", "row 2, column 3: the row has 2 cells, but row 1 has 3"},
      {"1,2\n4,5,6\n", "row 2, column 3: the row has 3 cells"},
      {"A,B,C\n1,2\n", "row 2, column 3: the row has 2 cells, but the header has 3"},
      {"1,-inf\n", "row 1, column 2: '-inf' leaves no minimum"},
      {"1,1e999\n", "row 1, column 2: '1e999' is past the limit"},
      {"\"1,234\",5\n", "row 1, column 1: '1,234' may have a decimal comma or not"},
      {"1;4.000,5\n", "row 1, column 2: expected a number, found '4.000,5'; numbers must have no"},
      {"1.234;5,5\n", "use one decimal mark"},
      {"1,2\n\"3,4\n", "row 2: a quote is never closed"},
      {"w,A,B\nAnn,1,5\nTotal,1,5\n", "the last row is named 'Total'"},
      {"hello\n", "no costs"}};
  for (const auto& [text, cause] : causes) EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  EXPECT_THAT(read("1,-inf\n", "a.csv", {.maximize = true}).costs, ElementsAre(1, -kNever));
}

TEST_F(CostFiles, TellsTheOrLibraryFormFromATable) {
  for (const char* text : {" 2\n 5 6 7\n 8\n", "2 5 6 7 8", "2\r\n5\r\n6\r\n7\r\n8\r\n"}) {
    EXPECT_THAT(read(gzipped(text), "a.txt.gz").costs, ElementsAre(5, 6, 7, 8)) << text;
  }
  EXPECT_EQ(read("2\n5 6\n7 8\n").rows, 2);
  EXPECT_EQ(read("2\n5\n6\n7\n8\n").rows, 5);
  EXPECT_EQ(read("3 1 1 1 1\n1 1 1 1 1\n", "a.txt").rows, 2);
  EXPECT_THAT(read("42\n", "a.txt").costs, ElementsAre(42));

  EXPECT_THAT(refusal("2\t1\t2\n4\t5\n", "a.tsv"), HasSubstr("the row has 2 cells"));
  EXPECT_THAT(refusal("2\n50 60\n70\n", "a.txt"), HasSubstr("row 2, column 2: the file ends"));
  EXPECT_THAT(refusal("2\n5 6\nx 8\n", "a.txt"), HasSubstr("a.txt:3: row 2, column 1: expected"));
  EXPECT_THAT(refusal("2\n5 6\n7 8 9\n", "a.txt"), HasSubstr("'9' follows the last cost"));
  EXPECT_THAT(refusal("9000000\n5 6\n", "a.txt"), HasSubstr("ends too early"));
}

class OrLibrary : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, OrLibrary, every_backend(), backend_label);

TEST_P(OrLibrary, ReachesThePublishedOptima) {
  const std::map<std::size_t, double> optima{{100, 305}, {200, 475}, {300, 626}, {500, 991}};
  const std::vector<std::filesystem::path> files = outside_files("assignment", ".gz");
  if (files.empty()) GTEST_SKIP() << "STICTION_DATA_DIR has no assignment/";
  for (const std::filesystem::path& path : files) {
    const io::CostFile file = io::read_costs(path);
    std::vector<int> columns(file.rows);
    const Result result = AssignmentSolver<double>(device()).solve({file.view()}, {columns});
    EXPECT_EQ(result.status, Status::solved) << path;
    if (optima.contains(file.rows)) {
      EXPECT_EQ(result.objective, optima.at(file.rows));
    }
  }
}

}  // namespace
}  // namespace stiction::testing
