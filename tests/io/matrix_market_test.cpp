#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Rows = std::vector<std::vector<double>>;

class MatrixMarket : public FileTest {
 protected:
  std::string file(const std::string& rest) {
    return write("m.mtx", "%%MatrixMarket matrix " + rest);
  }

  io::ReadOptions rhs() { return {.rhs = write("q.txt", "-1 -2")}; }
  Rows rows(const std::string& rest) { return tableau_of(file(rest), rhs()).rows; }
  std::string refusal(const std::string& rest) { return refusal_of_file(file(rest), rhs()); }

  std::string general(const std::string& body) {
    return refusal("coordinate real general\n" + body);
  }

  static std::string vector_refusal(const std::string& name) {
    return refusal_of([&] { return io::read_vector(name, 3); });
  }
};

TEST_F(MatrixMarket, ReadsCoordinates) {
  EXPECT_EQ(rows("coordinate real general\n% note\n\n2 2 4\n2 1 3\n1 1 .5\n2 1 1e0\n2 2 0\n"),
            (Rows{{0.5, 0}, {4, 0}}));
  EXPECT_EQ(rows("coordinate integer symmetric\n2 2 2\n1 1 2\n2 1 3"), (Rows{{2, 3}, {3, 0}}));
  EXPECT_EQ(rows("Coordinate REAL Symmetric\n2 2 1\n1.0 2e0 3"), (Rows{{0, 3}, {3, 0}}));
  EXPECT_EQ(rows("coordinate real skew-symmetric\n2 2 1\n2 1 3"), (Rows{{0, -3}, {3, 0}}));
  EXPECT_EQ(rows("coordinate pattern general\n2 2 2\n1 2\n2 2"), (Rows{{0, 1}, {0, 1}}));
  EXPECT_EQ(rows("coordinate real general\n2 2 0"), (Rows{{0, 0}, {0, 0}}));
}

TEST_F(MatrixMarket, ReadsArraysByColumn) {
  EXPECT_EQ(rows("array real general\n2 2\n1\n2\n3\n4\n"), (Rows{{1, 3}, {2, 4}}));
  EXPECT_EQ(rows("array real symmetric\n2 2\n1\n2\n4\n"), (Rows{{1, 2}, {2, 4}}));
  EXPECT_EQ(rows("array integer skew-symmetric\n2 2\n5\n"), (Rows{{0, -5}, {5, 0}}));
}

TEST_F(MatrixMarket, ReadsVectorsInEveryForm) {
  const auto expected = ElementsAre(1, 0, -3);
  EXPECT_THAT(io::read_vector(write("q", "# q\n1\n0\n-3 % last\n"), 3), expected);
  EXPECT_THAT(io::read_vector(write("q", "1,0,-3\n"), 3), expected);
  EXPECT_THAT(io::read_vector(write("q", "\"1\";\n\"0\";\n\"-3\";\n"), 3), expected);
  EXPECT_THAT(io::read_vector(write("q", gzipped("1 0\t-3")), 3), expected);
  EXPECT_THAT(io::read_vector(file("array real general\n3 1\n1\n0\n-3"), 3), expected);
  EXPECT_THAT(io::read_vector(file("coordinate real general\n1 3 2\n1 3 -3\n1 1 1"), 3), expected);
}

TEST_F(MatrixMarket, RefusesAVectorOfAnotherSizeUnderItsOwnName) {
  EXPECT_THAT(vector_refusal(write("q", "1 2")), HasSubstr("has length 2"));
  EXPECT_THAT(vector_refusal(write("q", "1 2 3 4")), HasSubstr("has length 4"));
  EXPECT_THAT(vector_refusal(write("q", "1\nnan\n3")), HasSubstr(":2: a number is not finite"));
  EXPECT_THAT(vector_refusal(file("coordinate real general\n3 3 0")), HasSubstr("3 x 3 matrix"));
  EXPECT_THAT(vector_refusal(write("q", "1\n#N/A\n3")), HasSubstr("text from # on"));
  EXPECT_THAT(
      general("1000000 1000000 0"),
      HasSubstr(path("q.txt") + ": has length 2, but the problem needs a vector of 1000000"));
}

TEST_F(MatrixMarket, AsksForTheRightHandSide) {
  EXPECT_THAT(refusal_of_file(file("array real general\n1 1\n1")), HasSubstr("--rhs"));
}

TEST_F(MatrixMarket, RefusesABadHeader) {
  EXPECT_THAT(refusal("coordinate complex general\n2 2 0"), HasSubstr("found 'complex'"));
  EXPECT_THAT(refusal("coordinate real\n2 2 0"), HasSubstr(":1: the line ends too early"));
  EXPECT_THAT(refusal("array pattern general\n2 2"), HasSubstr("cannot be a pattern"));
  EXPECT_THAT(refusal("array real symmetric\n2 3"), HasSubstr(":2: a symmetric matrix must be"));
  EXPECT_THAT(general("2 3 0"), HasSubstr("must be square, not 2 x 3"));
  EXPECT_THAT(general("2 2\n1 1 1"), HasSubstr("expected the number of entries"));
  EXPECT_THAT(general("2 2 999999999999\n1 1 1"), HasSubstr("cannot hold"));
}

TEST_F(MatrixMarket, NamesTheLineOfABadEntry) {
  EXPECT_THAT(general("2 2 1\n0 1 1"), HasSubstr(":3: a row index must be from 1 to 2, not 0"));
  EXPECT_THAT(general("2 2 1\n1 3 1"), HasSubstr(":3: a column index must be from 1 to 2"));
  EXPECT_THAT(general("2 2 1\n1 1 inf"), HasSubstr(":3: a value is not finite"));
  EXPECT_THAT(general("2 2 2\n1 1\n2 2 1 1"), HasSubstr(":3: the line ends too early"));
  EXPECT_THAT(general("2 2 1\n1 1 1 0"), HasSubstr(":3: expected the end of the line"));
  EXPECT_THAT(general("2 2 1\n1 1 1\n2 2 1"), HasSubstr(":4: found '2' after the last entry"));
}

TEST_F(MatrixMarket, RefusesWhatItCouldMisread) {
  EXPECT_THAT(refusal("coordinate real symmetric\n2 2 2\n2 1 3\n1 2 3"), HasSubstr("has both"));
  EXPECT_THAT(refusal("coordinate real skew-symmetric\n2 2 1\n1 1 3"), HasSubstr("diagonal"));
  EXPECT_THAT(refusal("array real general\n2 2\n1 2\n3 4"), HasSubstr("one value a line"));
}

TEST_F(MatrixMarket, RefusesEveryTruncation) {
  for (const char* rest : {"coordinate real general\n% note\n2 2 2\n1 1 2.5\n2 2 4",
                           "array real symmetric\n2 2\n1.5\n2\n3"}) {
    const std::string whole = contents_of(file(rest));
    ASSERT_EQ(refusal(rest), "accepted");
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT(refusal_of_file(write("m.mtx", whole.substr(0, size)), rhs()),
                  HasSubstr("m.mtx:"));
    }
  }
}

}  // namespace
}  // namespace stiction::testing
