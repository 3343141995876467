#include "mps/forms.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class MpsRefusal : public FileTest {
 protected:
  [[nodiscard]] std::string refusal(std::string_view text,
                                    const io::ReadOptions& options = {}) const {
    return refusal_of([&] { return io::read_problem(write("a.mps", text), options); });
  }

  const std::string plain_ = contents_of(form("plain.mps"));
};

TEST_F(MpsRefusal, NamesTheLineAndTheCause) {
  // Each case begins on line 7.
  const std::string start = "ROWS\n N c\n G r\nCOLUMNS\n x c 1 r 1\n y c 2 r 1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {" z s 1", ":7: the row 's' is not declared"},
      {" z r 1.2.3", ":7: expected a number, found '1.2.3'"},
      {" z r 1,5", "decimals with a point"},
      {" z r NaN", ":7: expected a number, found 'NaN'"},
      {" z c 1e999", ":7: only a bound may be infinite"},
      {" z c 1 r",
       ":7: expected a column, then one or two rows with their values, found 'z c 1 r'"},
      {" z c 1 r 1 r 1", ":7: expected a column"},
      {" z r 1e308 r 1e308", "add up to infinity"},
      {" m 'MARKER' 'SOSORG'", ":7: the marker 'SOSORG' is not supported"},
      {"SOS", ":7: the section 'SOS' is not supported"},
      {"QCMATRIX r", ":7: the section 'QCMATRIX' is not supported"},
      {"QSECTION r", ":7: quadratic constraints are not supported"},
      {"BOUNDZ", ":7: the section 'BOUNDZ' is unknown"},
      {"ROWS", ":7: the section 'ROWS' repeats"},
      {"OBJSENSE UP", ":7: expected MIN or MAX"},
      {"OBJNAME c", ":7: OBJNAME must come before ROWS"},
      {"RHS\n s r", ":8: the line ends too early"},
      {"RHS\n s r nan", ":8: expected a number"},
      {"RHS\n s c inf", ":8: only a bound may be infinite"},
      {"RHS\n s r 1e30", ":8: the row 'r' would have to be infinite"},
      {"RHS\n s r -1e30\nRANGES\n s r 1", ":10: the row 'r' would have to be infinite"},
      {"RHS\n s r 1 r 2", ":8: the row 'r' has another right-hand side"},
      {"BOUNDS\n UP b z 1", ":8: the column 'z' is not declared"},
      {"BOUNDS\n UP b x", ":8: the line ends too early"},
      {"BOUNDS\n XX b x 1", ":8: expected a type of bound"},
      {"BOUNDS\n SC b x 1", ":8: semicontinuous"},
      {"BOUNDS\n LO b x inf", ":8: the column 'x' would have to be infinite"},
      {"QUADOBJ\n x y 1\n y x 1", ":9: the entries of 'x' and 'y' stand in both triangles"},
      {"QMATRIX\n x y 1\n x x 1", ":8: the entries of 'x' and 'y' differ"},
      {"ENDATA\nSOS", ":8: the section 'SOS' stands after ENDATA"},
      {"ENDATA\nOBJSENSE MAX", ":8: the section 'OBJSENSE' stands after ENDATA"},
      {"ENDATA\nNAME a\nQCMATRIX r", ":9: the section 'QCMATRIX' stands after ENDATA"},
      {"QUADOBJ\nQMATRIX", ":8: the section 'QMATRIX' repeats"}};
  for (const auto& [lines, message] : cases) {
    EXPECT_THAT(refusal(start + lines + "\nENDATA\n"), HasSubstr(message));
  }
}

TEST_F(MpsRefusal, TakesIntegerColumnsOnlyToRelaxThem) {
  const auto with = [](const std::string& lines) {
    return "ROWS\n N c\n G r\nCOLUMNS\n x c 1 r 1\n y c 2\n" + lines + "\nENDATA\n";
  };
  for (const char* lines :
       {" m 'MARKER' 'INTORG'\n z c 1\n m 'MARKER' 'INTEND'", " m marker intorg\n z c 1",
        " m 'MARKER' 'INTORG'\n x r 1", " m 'MARKER' 'INTORG'\n y r 1", "BOUNDS\n BV b x",
        "BOUNDS\n LI b x 1", "BOUNDS\n UI b y 4", "BOUNDS\n UP b x 1\n BV other y",
        "BOUNDS\n BV b x\nQUADOBJ\n x x 1"}) {
    EXPECT_THAT(refusal(with(lines)), ::testing::ContainsRegex("integer columns.*--relax-integers"))
        << lines;
    EXPECT_EQ(refusal(with(lines), {.relax_integers = true}), "accepted") << lines;
  }
  EXPECT_EQ(refusal(with(" m 'MARKER' 'INTORG'\n m 'MARKER' 'INTEND'\n z c 1")), "accepted");
  for (const char* lines : {"BOUNDS\n SC b x 1", "BOUNDS\n SI b x 1", "SOS\n S1 s"}) {
    EXPECT_THAT(refusal(with(lines), {.relax_integers = true}), HasSubstr("not supported"));
  }
}

TEST_F(MpsRefusal, FindsFaultsBeforeTheColumns) {
  EXPECT_THAT(refusal("* nothing\n"), HasSubstr("a.mps: is empty"));
  EXPECT_THAT(refusal("\nMinimize\n x + y\n"), HasSubstr(":2: expected a section of an MPS file"));
  EXPECT_THAT(refusal("NAME\nENDATA\n"), HasSubstr(":2: expected ROWS"));
  EXPECT_THAT(refusal("ROWS\nRHS\n"), HasSubstr(":2: expected COLUMNS"));
  EXPECT_THAT(refusal("ROWS\n X r\n"), HasSubstr(":2: expected the row type"));
  EXPECT_THAT(refusal("ROWS\n L r\n G r\n"), HasSubstr(":3: the row 'r' is declared twice"));
  EXPECT_THAT(refusal("OBJNAME r\nROWS\n L r\nCOLUMNS\n"), HasSubstr("no row of type N"));
}

TEST_F(MpsRefusal, FindsTheTrueFaultAmongNamesWithSpaces) {
  const std::string text = contents_of(form("names-with-spaces.mps"));
  EXPECT_THAT(refusal(replaced(text, "12", "1x")), HasSubstr(":15: expected a number, found '1x'"));
  EXPECT_THAT(refusal(replaced(text, "COL B    ", "COLUMN BB")), HasSubstr(":10: column 13 "));
}

TEST_F(MpsRefusal, NoticesEveryTruncation) {
  for (std::size_t size = 4; size + 1 < plain_.size(); ++size) {
    EXPECT_THAT(refusal(plain_.substr(0, size)), HasSubstr("ends too early")) << size;
  }
}

TEST_F(MpsRefusal, LimitsWhatGzipExpandsTo) {
  const std::string packed = gzipped(plain_ + std::string(1 << 18, '\n'));
  EXPECT_THAT(refusal(packed, {.max_unpacked_bytes = 1 << 17}), HasSubstr("expands to more than"));
}

TEST_F(MpsRefusal, KeepsToTheRangeOfFloat) {
  const auto file = io::read_program(write("a", replaced(plain_, "  4   NEED", "4e50   NEED")));
  EXPECT_THAT(refusal_of([&] { return file.program<float>(); }), HasSubstr("overflows in f32"));
}

}  // namespace
}  // namespace stiction::testing
