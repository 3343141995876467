#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Block rows of 1 and 2 rows, and block columns of 2 and 1. The second row's blocks are unsorted.
constexpr std::string_view kBlocks =
    "3 1 3 3\n"
    "3 2 2\n"
    "1 3\n"
    "2 3\n"
    "3 3\n"
    "0 1 3\n"
    "0 1 0\n"
    "0  1 2\n"
    "1  8 9\n"
    "2  4 6 5 7\n"
    "-1 -2 -3";

class SiconosLcp : public FileTest {
 protected:
  std::string refusal(std::string_view text) { return refusal_of_file(write("a.dat", text)); }

  std::string with(std::string_view text, std::string_view from, std::string_view to) {
    return refusal(replaced(text, from, to));
  }
};

TEST_F(SiconosLcp, ReadsADenseMatrixByColumn) {
  const std::string file = write("a.dat", kSmallLcp);
  EXPECT_EQ(tableau_of(file), (Tableau{{{2, 1}, {0, 4}}, {-5, -4}}));
  EXPECT_EQ(io::read_contact_problem(file).kind(), io::ProblemKind::lcp);
  EXPECT_EQ(tableau_of(write("a.dat", "0 0 0 0 0 0")), Tableau{});
}

TEST_F(SiconosLcp, ReadsBlocks) {
  EXPECT_EQ(tableau_of(write("a.dat", kBlocks)),
            (Tableau{{{1, 2, 0}, {4, 5, 8}, {6, 7, 9}}, {-1, -2, -3}}));
  const std::string_view empty_last_row = "2 1 2 2  1 2 2  1 2  1 2  2 1  0 1  1  0 7  -1 -2";
  EXPECT_EQ(tableau_of(write("a.dat", empty_last_row)), (Tableau{{{0, 7}, {0, 0}}, {-1, -2}}));
}

TEST_F(SiconosLcp, IgnoresTextAfterQButNoticesNumbers) {
  const auto notices = [&](const char* tail) {
    return io::read_contact_problem(write("a.dat", std::string(kSmallLcp) + tail)).notices();
  };
  EXPECT_THAT(notices("Example 4.4, by Müller\n"), IsEmpty());
  EXPECT_THAT(notices("# 1988"), IsEmpty());
  EXPECT_THAT(notices("17 18\n"), ElementsAre(HasSubstr("the number 17")));
}

TEST_F(SiconosLcp, NamesTheLineOfABadValue) {
  EXPECT_EQ(with(kSmallLcp, "1 4", "1 x"), path("a.dat") + ":7: expected an entry of M, found 'x'");
  for (const char* bad : {"nan", "NaN", "inf", "-Infinity", "1e999"}) {
    EXPECT_THAT(with(kSmallLcp, "1 4", std::string("1 ") + bad),
                HasSubstr(":7: an entry of M is not finite"));
    EXPECT_THAT(with(kSmallLcp, "-4", bad), HasSubstr(":8: an entry of q is not finite"));
  }
}

TEST_F(SiconosLcp, RefusesAnInconsistentHeader) {
  EXPECT_THAT(refusal("-2 0 2 2"), HasSubstr("the size of the LCP must be from 0"));
  EXPECT_THAT(refusal("2.5 0 2 2"), HasSubstr("must be a whole number"));
  EXPECT_THAT(refusal("2 2 2 2"), HasSubstr("storage code"));
  EXPECT_THAT(refusal("2 0 3 2"), HasSubstr("the number of rows must be 2, not 3"));
  EXPECT_THAT(refusal("2 0 2 2 2 1"), HasSubstr("the number of columns must be 2, not 1"));
}

TEST_F(SiconosLcp, RefusesAnInconsistentBlockPattern) {
  EXPECT_THAT(with(kBlocks, "\n1 3\n", "\n1 2\n"), HasSubstr(":3: a cumulative row size"));
  EXPECT_THAT(with(kBlocks, "\n2 3\n", "\n4 3\n"), HasSubstr(":4: a cumulative column size"));
  EXPECT_THAT(with(kBlocks, "\n3 3\n", "\n4 3\n"), HasSubstr(":5: the number of block row starts"));
  EXPECT_THAT(with(kBlocks, "\n0 1 3\n", "\n0 4 3\n"), HasSubstr(":6: a block row's start"));
  EXPECT_THAT(with(kBlocks, "\n0 1 0\n", "\n0 2 0\n"), HasSubstr(":7: a block's column"));
  EXPECT_THAT(with(kBlocks, "\n0 1 0\n", "\n0 1 1\n"), HasSubstr("two blocks in column 1"));
  EXPECT_THAT(refusal("1 1 1 1  2 1 1  1 1  2 2  0 2  0 0"), HasSubstr("2 blocks, but only 1"));
  EXPECT_THAT(with(kBlocks, "1  8", "2  8"), HasSubstr(":9: the block's number must be 1"));
  EXPECT_THAT(with(kBlocks, "3 2 2", "3 0 2"), HasSubstr("none is given"));
}

TEST_F(SiconosLcp, RefusesAHeaderThatPromisesMoreThanTheFileHolds) {
  EXPECT_THAT(with("N 0 N N N N 1 2 3", "N", "1000000"), HasSubstr("cannot hold"));
  EXPECT_THAT(with("N 1 N N  0 1 1  N N  1 0  0  1 2", "N", "1000000"),
              HasSubstr("cannot hold the 1000000 numbers of q"));
  EXPECT_THAT(with("N 1 N N  N N N  1 2", "N", "1000000"), HasSubstr("ends too early"));
  EXPECT_THAT(refusal("99999999999999999999 0"), HasSubstr("must be from 0 to 1048576"));
}

TEST_F(SiconosLcp, RefusesEveryTruncation) {
  for (const std::string_view whole : {kSmallLcp, kBlocks}) {
    for (std::size_t size = 0; size <= whole.find_last_not_of('\n'); ++size) {
      EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("a.dat:")) << size;
    }
  }
}

}  // namespace
}  // namespace stiction::testing
