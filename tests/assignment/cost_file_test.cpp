#include "stiction/lcp/cost_file.hpp"

#include <array>
#include <map>

#include "assignment/cost_case.hpp"
#include "kernels/backend_test.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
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

constexpr std::array kCosts{4.0, 1.0, 3.0, 2.0, 0.0, 5.0, 3.0, 2.0, 2.0};

TEST_F(CostFiles, FindsTheCostsInWhatPandasWrites) {
  for (const std::string_view text : {
           ",0,1,2\n0,4,1,3\n1,2,0,5\n2,3,2,2\n",
           ",0,1,2\n0,4,1,3\n2,2,0,5\n5,3,2,2\n",
           ",0,1,2\n7,4,1,3\n7,2,0,5\n1,3,2,2\n",
           ",0.0,1.0,2.0\n0.0,4,1,3\n2.0,2,0,5\n5.0,3,2,2\n",
           ",9,3,4\n0,4,1,3\n1,2,0,5\n2,3,2,2\n",
           ",9,3,4\nAnn,4,1,3\nBo,2,0,5\nCy,3,2,2\n",
           " 0 1 2\n0 4 1 3\n2 2 0 5\n5 3 2 2\n",
           "w,1,2,3\n1,4,1,3\n2,2,0,5\n3,3,2,2\n",
           "A,B,C\n4,1,3\n2,0,5\n3,2,2\n",
           "dig,saw,paint\n4,1,3\n2,0,5\n3,2,2\n",
           "Ann,4,1,3\nBo,2,0,5\nCy,3,2,2\n",
           "w,A,B,C,All\nx,4,1,3,8\ny,2,0,5,7\nz,3,2,2,7\nAll,9,3,10,22\n",
           "w,1,3,7,All\n5,4,1,3,2.7\n6,2,0,5,2.3\n9,3,2,2,2.3\nAll,3,1,3.3,2.4\n",
           "w,A,B,C,Summe\nx,4,1,3,8\ny,2,0,5,7\nz,3,2,2,7\nSumme,9,3,10,22\n",
           "w,A,B,C,Best\nx,4,1,3,1\ny,2,0,5,0\nz,3,2,2,2\nBest,2,0,2,0\n",
       }) {
    SCOPED_TRACE(text);
    const io::CostFile file = read(text);
    EXPECT_EQ(file.rows, 3);
    EXPECT_THAT(file.costs, ElementsAreArray(kCosts));
  }
}

TEST_F(CostFiles, AsksWhetherARowOfNumbersIsAHeader) {
  for (const std::string_view text : {
           "0,1,2\n4,1,3\n2,0,5\n3,2,2\n",
           "1,2,3\n4,1,3\n2,0,5\n3,2,2\n",
           "30,10,20\n4,1,3\n2,0,5\n3,2,2\n",
           "worker,1,3,7\nAnn,4,1,3\nBo,2,0,5\nCy,3,2,2\n",
           "w,1,2,3\nx,4,1,3\ny,2,0,5\nz,3,2,2\n",
           "who,2021,2022,2023\nAnn,4,1,3\nBo,2,0,5\nCy,3,2,2\n",
           "id,0,1,2\n8,4,1,3\n3,2,0,5\n5,3,2,2\n",
           ",5,3,8\n7,4,1,3\n2,2,0,5\n9,3,2,2\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(refusal(text), HasSubstr("--header yes"));
    const io::CostReadOptions options{.header = true, .labels = text[0] < '0' || text[0] > '9'};
    EXPECT_THAT(read(text, "a.csv", options).costs, ElementsAreArray(kCosts));
  }
  constexpr std::string_view kSquare = "0,1,2\n1,0,1\n2,1,0\n";
  EXPECT_THAT(refusal(kSquare), ::testing::ContainsRegex("--header no.*--labels no"));
  EXPECT_EQ(read(kSquare, "a.csv", {.header = false, .labels = false}).costs.size(), 9);
}

TEST_F(CostFiles, AsksWhetherAColumnOfNumbersHoldsLabels) {
  for (const std::string_view text : {
           "0,4,1,3\n1,2,0,5\n2,3,2,2\n",
           "0,4,1,3\n2,2,0,5\n5,3,2,2\n",
           "id,A,B,C\n1,4,1,3\n2,2,0,5\n3,3,2,2\n",
           "workerId,dig,saw,paint\n7,4,1,3\n7,2,0,5\n1,3,2,2\n",
           "staff,dig,saw,paint\n17,4,1,3\n4,2,0,5\n9,3,2,2\n",
           "A,B,C\n0,4,1,3\n2,2,0,5\n5,3,2,2\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(refusal(text), HasSubstr("--labels yes"));
    EXPECT_THAT(read(text, "a.csv", {.labels = true}).costs, ElementsAreArray(kCosts));
  }
  // Each is square as it stands, or its ids do not come first.
  for (const std::string_view text : {
           "id,A,B,C\n1,4,1,3\n2,2,0,5\n4,3,2,2\n7,9,9,9\n",
           "staff,A,B\n7,4,1\n2,2,0\n4,3,2\n",
           "staff,dig,saw\n107,4,1\n102,2,0\n104,3,2\n",
           "0,4,1,3\n2,2,0,5\n3,3,2,2\n6,9,9,9\n",
           "1527,4,2\n1043,6,9\n1280,2,4\n",
           "2,4.5,1.5\n0,2.5,0.5\n1,3.5,2\n",
           "3,52,7,18,4,61,9\n6,5,33,2,70,14,8\n8,41,6,27,3,90,1\n9,12,80,4,55,6,23\n",
           "sew,cast,cut,worker\n4,1,3,1\n2,0,5,2\n3,2,2,3\n",
           "workerid,pack,mix\n30,14,81\n57,96,73\n12,54,93\n",
           "A,B,C,worker\n40,1,3,17\n2,0,5,4\n3,2,2,9\n",
           "14,2,31,5\n9,4,6,8\n7,1,12,5\n7,3,20,9\n",
           "w,A,B,Median\nx,1,5,3\ny,2,9,4\nMedian,1,6,4\n",
           "A,B,C,Best\n4,1,3,1\n2,0,5,0\n3,2,2,2\n2,0,2,0\n",
           ",staff,A,B\n0,17,4,1\n1,4,2,0\n",
           ",A,B,Unnamed: 0\nAnn,4,1,0\nBo,2,0,1\n",
       }) {
    EXPECT_THAT(refusal(text), HasSubstr("--labels")) << text;
  }
}

TEST_F(CostFiles, DoesNotAskAboutOrdinaryCosts) {
  const std::map<std::string_view, std::size_t> sizes{
      {"1,2\n3,4\n5,6\n", 6},
      {"1,2,3\n4,5,6\n", 6},
      {"1,2,3\n4,5,6\n7,8,9\n", 9},
      {"1,2,3\n3,1,2\n2,3,1\n", 9},
      {"1,2,3,4\n2,4,6,8\n3,6,9,12\n4,8,12,16\n", 16},
      {"0,2,3,7\n2,0,1,5\n3,1,0,4\n7,5,4,0\n", 16},
      {"0.0,1.0\n1.0,0.0\n", 4},
      {"Ann,1,2\nBo,9,6\n", 4},
      {"A,B,C\n1,2,9\n2,8,7\n6,5,3\n", 9},
      {"job 1,job 2,job 3\n4,1,3\n2,0,5\n", 6},
      {",dig,saw,paint\n0,1,2,9\n1,2,8,7\n", 6},
      {"4,1,3\n2,0,5\n3,2,2\n", 9},
      {"1,2,9\n2,8,7\n6,5,3\n", 9},
      {"1,inf,inf\n2,inf,inf\n3,4,5\n", 9},
      {"108,125,150\n150,135,175\n122,148,250\n", 9},
      {"0,2,1\n2,0,3\n1,3,0\n", 9},
      {"7,1,5,9\n8,2,6,4\n", 8},
      {"9,2,7,8\n6,4,3,7\n5,8,1,8\n7,6,9,4\n", 16},
      {"1,4,6,3\n9,7,10,9\n4,5,11,7\n8,7,8,5\n", 16},
      {"10,19,28,35\n40,18,7,17\n13,16,9,14\n12,19,8,18\n", 16},
      {"1,2,3,4\n2,1,4,3\n3,1,2,4\n4,2,1,3\n", 16},
      {",7,8,9\n0,4,1,3\n1,2,0,5\n2,3,2,2\n", 9},
      {",A,B,C\nA,1,1,2\nB,1,2,3\nC,2,3,5\n", 9}};
  for (const auto& [text, size] : sizes) {
    EXPECT_EQ(read(text).costs.size(), size) << text;
    EXPECT_TRUE(read(text).notices.empty()) << text;
  }
}

TEST_F(CostFiles, TellsWhatItLeavesOut) {
  const io::CostFile pivot = read("w,A,B,Total\nx,4,inf,4\ny,2,1,3\nTotal,6,1,7\n");
  EXPECT_THAT(pivot.row_names, ElementsAre("x", "y"));
  EXPECT_THAT(pivot.column_names, ElementsAre("A", "B"));
  EXPECT_THAT(pivot.notices, ElementsAre(HasSubstr("'Total', are left out as margins")));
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
      {"A,B,All\n1,5,6\n2,2,4\n3,7,10\n", "the last column is named 'All'"},
      {"w,A,B,All\nx,1,5,9\ny,2,2,0\nAll,3,7,1\n", "the last row is named 'All'"},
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
