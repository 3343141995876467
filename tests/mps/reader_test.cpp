#include <random>

#include "mps/forms.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

template <class T>
void write_dense(const SparseMatrixView<T>& matrix, std::size_t row, std::ostream& out) {
  for (std::size_t column = 0; column < matrix.columns; ++column) {
    double sum = 0;
    for (int k = matrix.starts.data()[column]; k < matrix.starts.data()[column + 1]; ++k) {
      if (std::cmp_equal(matrix.indices.data()[k], row)) sum += matrix.values.data()[k];
    }
    out << ' ' << sum;
  }
}

/// A program as "min c +offset; lower< A's row <upper; …; [lower upper]…; Q's row; …".
template <class T = double>
std::string spelled(const io::ProgramFile& file) {
  const io::Program<T> program = file.program<T>();
  const LinearProgram<T>& lp = program.linear();
  std::ostringstream out;
  out << "min";
  for (std::size_t j = 0; j < file.columns(); ++j) out << ' ' << lp.cost.data()[j];
  out << " +" << lp.offset << ';';
  for (std::size_t i = 0; i < file.rows(); ++i) {
    out << ' ' << lp.row_lower.data()[i] << '<';
    write_dense(lp.matrix, i, out);
    out << " <" << lp.row_upper.data()[i] << ';';
  }
  for (std::size_t j = 0; j < file.columns(); ++j) {
    out << " [" << lp.lower.data()[j] << ' ' << lp.upper.data()[j] << ']';
  }
  for (std::size_t j = 0; file.is_quadratic() && j < file.columns(); ++j) {
    write_dense(program.quadratic().hessian, j, out << ';');
  }
  return out.str();
}

constexpr std::string_view kPlain =
    "min 2 4 -1 +0; 4< 1 1 0 <inf; -inf< 1 0 1 <7; -2< 0 1 -1 <-2; [0 3] [0 inf] [0 inf]";

class MpsReader : public FileTest {
 protected:
  [[nodiscard]] io::ProgramFile read(std::string_view text) const {
    return io::read_program(write("a", text), {.relax_integers = true});
  }

  /// min x + 2y with x + y ≥ 0, and these sections after COLUMNS.
  [[nodiscard]] io::ProgramFile with(const std::string& sections) const {
    return read("ROWS\n N c\n G r\nCOLUMNS\n x c 1 r 1\n y c 2 r 1\n" + sections + "\nENDATA\n");
  }

  static std::string notices_of(const io::ProgramFile& file) {
    return ::testing::PrintToString(file.notices());
  }

  const std::string plain_ = contents_of(form("plain.mps"));
};

TEST_F(MpsReader, GivesTheProgramAndItsNames) {
  const io::ProgramFile file = read(plain_);
  EXPECT_EQ(spelled(file), kPlain);
  EXPECT_EQ(spelled<float>(file), kPlain);
  EXPECT_EQ(file.nonzeros(), 6);
  EXPECT_EQ(file.name(), "FORM");
  EXPECT_EQ(file.row_name(2), "LINK");
  EXPECT_EQ(file.column_name(1), "Y");
  EXPECT_TRUE(file.notices().empty());
  EXPECT_THROW((void)file.row_name(3), InputError);
}

TEST_F(MpsReader, ReadsEveryLayoutAlike) {
  const std::string squeezed =
      replaced(replaced(replaced(plain_, "    ", " "), "   ", " "), "  ", " ");
  const std::string spaced = replaced(replaced(plain_, "NEED", "N  D"), "X    ", "X 1 2");
  for (const std::string& text :
       {squeezed, replaced(squeezed, " ", "\t"), replaced(squeezed, "\n ", "\n"),
        replaced(plain_, "\n", "\n  "), replaced(plain_, "\n", "   \r\n"), gzipped(plain_),
        plain_.substr(0, plain_.size() - 1), plain_.substr(plain_.find("ROWS")), spaced,
        replaced(plain_, "X         CAP ", "          CAP "),
        replaced(squeezed, " 1\n", " 1 $ a comment\n"), replaced(plain_, "CAP", "$CP"),
        replaced(plain_, "BOUNDS\n", "BOUNDS\n  * a comment\n"), replaced(squeezed, " BND", ""),
        replaced(plain_, "LINK", "RHS "), replaced(plain_, "CAP", "MARKER"),
        replaced(spaced, "  7\n", "  7           00000150\n")}) {
    EXPECT_EQ(spelled(read(text)), kPlain) << text;
  }
  EXPECT_EQ(read(spaced).column_name(0), "X 1 2");
}

TEST_F(MpsReader, KeepsNamesApartInUtf16) {
  const std::u16string text = u"\uFEFFROWS\n N c\nCOLUMNS\n α c 1\n 漢😀 c 2\nENDATA\n";
  const io::ProgramFile file = read({reinterpret_cast<const char*>(text.data()), 2 * text.size()});
  EXPECT_EQ(file.column_name(0), "α");
  EXPECT_EQ(file.column_name(1), "漢😀");
}

TEST_F(MpsReader, AppliesEachTypeOfBound) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" LO b x -1\n UP b y 0", "[-1 inf] [0 0]"},
      {" UP b x -1\n UP b y -1\n LO b y 0", "[-inf -1] [0 -1]"},
      {" UP b x -1\n UP b x 2\n FX b y -3", "[0 2] [-3 -3]"},
      {" UP b x 4\n MI b x\n UP b y 4\n PL b y", "[-inf 4] [0 inf]"},
      {" FR x\n BV y 1", "[-inf inf] [0 1]"},
      {" FR b x 0\n LI b y 2\n UI b y 5", "[-inf inf] [2 5]"},
      {" LO b x -1e20\n UP b y +Infinity", "[-inf inf] [0 inf]"},
      {" UP b x 1\n UP other y 2", "[0 1] [0 inf]"}};
  for (const auto& [lines, bounds] : cases) {
    EXPECT_THAT(spelled(with("BOUNDS\n" + lines)), ::testing::EndsWith(bounds)) << lines;
  }
}

TEST_F(MpsReader, TakesSectionsInAnyOrder) {
  EXPECT_EQ(spelled(with("BOUNDS\n UP b x 1\nRANGES\n s r -2\nRHS\n s r 3 c 5")),
            "min 1 2 +-5; 3< 1 1 <5; [0 1] [0 inf]");
  EXPECT_THAT(spelled(with("RHS\n s r -1e30")), HasSubstr("-inf< 1 1 <inf"));
}

TEST_F(MpsReader, NegatesAllOfAnObjectiveToMaximise) {
  const io::ProgramFile file = with("RHS\n s c -7\nQUADOBJ\n x x -2\nOBJSENSE\nMaximize");
  EXPECT_EQ(file.sense(), io::Sense::maximise);
  EXPECT_EQ(spelled(file), "min -1 -2 +-7; 0< 1 1 <inf; [0 inf] [0 inf]; 2 0; 0 0");
  EXPECT_EQ(file.in_file_sense(-7), 7);
}

TEST_F(MpsReader, ObeysTheSenseThatPulpWritesAsAComment) {
  for (const std::string& text :
       {"*SENSE:Maximize\n" + plain_, "\uFEFF* mine\r\n\r\n*sense: MAX \r\n" + plain_,
        replaced(plain_, "ROWS", "*SENSE:Maximize\nROWS"),
        "*SENSE:Maximize\nOBJSENSE\n MAX\n" + plain_}) {
    EXPECT_EQ(read(text).sense(), io::Sense::maximise) << text;
    EXPECT_THAT(spelled(read(text)), ::testing::StartsWith("min -2 -4 1 +0;"));
    EXPECT_TRUE(read(text).notices().empty());
  }
  for (const std::string& text :
       {"*SENSE:Minimize\n" + plain_, "* It makes no SENSE:Maximize\n" + plain_,
        plain_ + "*SENSE:Maximize\n" + plain_}) {
    EXPECT_EQ(spelled(read(text)), kPlain) << text;
  }
  const io::ProgramFile overruled = read("*SENSE:Maximize\nOBJSENSE MIN\n" + plain_);
  EXPECT_EQ(spelled(overruled), kPlain);
  EXPECT_THAT(notices_of(overruled), HasSubstr("OBJSENSE overrules"));
}

TEST_F(MpsReader, FindsTheObjective) {
  const std::string rest = "ROWS\n N a\n N b\nCOLUMNS\n x a 1 b 2\nENDATA";
  EXPECT_EQ(spelled(read(rest)), "min 1 +0; [0 inf]");
  EXPECT_EQ(spelled(read("OBJNAME\n b\n" + rest)), "min 2 +0; [0 inf]");
  EXPECT_EQ(spelled(read("ROWS\n L a\nCOLUMNS\n x a 1\nENDATA")), "min 0 +0; -inf< 1 <0; [0 inf]");
  EXPECT_EQ(spelled(read("ROWS\nCOLUMNS\nENDATA")), "min +0;");
}

TEST_F(MpsReader, ReadsQFromEitherTriangleOrBoth) {
  for (const char* section :
       {"QUADOBJ\n x x 2 y 3", "QUADOBJ\n y x 3\n x x 2", "QSECTION c\n x x 2\n y x 3",
        "QMATRIX\n x x 2\n x y 3\n y x 3", "ENDATA\nNAME again\nQMATRIX\n x x 2\n x y 3\n y x 3"}) {
    EXPECT_THAT(spelled(with(section)), ::testing::EndsWith("]; 2 3; 3 0")) << section;
  }
  EXPECT_FALSE(with("QUADOBJ\n x x 0").is_quadratic());
}

TEST_F(MpsReader, GathersAColumnThatComesBack) {
  const io::ProgramFile file = with(" x c 10 r 5");
  EXPECT_EQ(spelled(file), "min 11 2 +0; 0< 6 1 <inf; [0 inf] [0 inf]");
  EXPECT_EQ(file.nonzeros(), 2);
  EXPECT_THAT(notices_of(file), HasSubstr("add up: 2 of them"));
}

TEST_F(MpsReader, SaysWhatItRelaxesOrIgnores) {
  const auto of_form = [&](const char* name) { return notices_of(read(contents_of(form(name)))); };
  EXPECT_THAT(of_form("integer-markers.mps"), HasSubstr("relaxed to real numbers: 'X'\""));
  EXPECT_THAT(of_form("bound-bv.mps"), HasSubstr("relaxed to real numbers: 'X' and 1 more"));
  EXPECT_THAT(of_form("bound-negative-up.mps"), HasSubstr("minus infinity"));
  EXPECT_THAT(of_form("several-n-rows.mps"), HasSubstr("dropped: 'OTHER' and 1 more"));
  EXPECT_THAT(notices_of(with(" m 'MARKER' 'INTORG'\n z c 1")), HasSubstr("not [0, 1]: 'z'"));
  EXPECT_THAT(notices_of(with("RHS\n a r 1\n b r 2")), HasSubstr("not 'b' on line 9"));
  EXPECT_THAT(notices_of(read(plain_ + "IMPORTANCES\n")), HasSubstr("from line 20 on"));
  EXPECT_THAT(notices_of(read(plain_ + "NAME\n\n")), HasSubstr("from line 20 on"));
  EXPECT_THAT(notices_of(read(plain_ + plain_)), HasSubstr("from line 20 on"));
}

TEST_F(MpsReader, IsChosenByContent) {
  EXPECT_EQ(io::read_problem(write("a.dat", "* ROWS\n" + plain_), {}).index(), 1);
  EXPECT_EQ(io::read_problem(write("a.mps", kSmallLcp), {}).index(), 0);
}

/// A damaged file is read or refused, and whatever is read is fit for a solver.
TEST_F(MpsReader, SurvivesMutations) {
  constexpr std::string_view kAlphabet = " \n\t*$'-+.0159eDXYNRE";
  std::mt19937 random(1);
  int accepted = 0;
  for (const auto& row : table_in(form("expected.tsv"))) {
    const std::string original = contents_of(form(row[0]));
    for (int trial = 0; trial < 60; ++trial) {
      std::string text = original;
      for (int edit = 0; edit <= trial % 3; ++edit) {
        const std::size_t at = random() % text.size();
        const std::string letter(1, kAlphabet[random() % kAlphabet.size()]);
        const std::string piece = text.substr(random() % text.size(), random() % 40);
        text.replace(at, random() % (trial % 2 == 0 ? 2 : 12), trial % 4 == 0 ? piece : letter);
      }
      const std::string outcome = refusal_of([&] {
        EXPECT_THAT(spelled(read(text)), ::testing::Not(HasSubstr("nan"))) << text;
        ++accepted;
      });
      if (outcome != "accepted") {
        EXPECT_THAT(outcome, HasSubstr(path("a") + ":")) << text;
      }
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST_F(MpsReader, FindsTheSizesOfThePublicSets) {
  int checked = 0;
  for (const char* folder : {"lp", "lp-infeasible", "qp"}) {
    for (const auto& reference : outside_files(folder, ".tsv")) {
      for (const auto& row : table_in(reference)) {
        const io::ProgramFile file =
            io::read_program(reference.parent_path() / row[0], {.relax_integers = true});
        EXPECT_THAT(
            (std::vector{file.rows(), file.columns(), file.nonzeros()}),
            ::testing::ElementsAre(std::stoul(row[1]), std::stoul(row[2]), std::stoul(row[3])))
            << row[0];
        ++checked;
      }
    }
  }
  if (checked == 0) GTEST_SKIP() << "STICTION_DATA_DIR names no programs";
}

}  // namespace
}  // namespace stiction::testing
