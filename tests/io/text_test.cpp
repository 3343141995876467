#include "support/files.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using TextFile = FileTest;

std::string utf16(std::string_view ascii, bool little_endian) {
  std::string wide = little_endian ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : ascii) wide += little_endian ? std::string{c, 0} : std::string{0, c};
  return wide;
}

/// The same text as other systems and tools save it.
std::vector<std::string> respellings(std::string_view text) {
  const std::string windows = replaced(text, "\n", "\r\n");
  return {windows,
          replaced(text, "\n", "\r"),
          replaced(text, " ", " \t"),
          "\xEF\xBB\xBF" + windows,
          utf16(windows, true),
          utf16(text, false),
          gzipped(windows),
          gzipped(text.substr(0, 9)) + gzipped(text.substr(9))};
}

TEST_F(TextFile, ReadsEveryEncodingAlike) {
  const Tableau expected = tableau_of(write("plain", kSmallLcp));
  for (const std::string& text : respellings(kSmallLcp)) {
    EXPECT_EQ(tableau_of(write("a", text)), expected);
  }
}

TEST_F(TextFile, CountsLinesAlikeInEveryEncoding) {
  for (const std::string& text : respellings(replaced(kSmallLcp, "-4", "x"))) {
    EXPECT_THAT(refusal_of_file(write("a", text)), HasSubstr(path("a") + ":8: "));
  }
}

TEST_F(TextFile, RefusesDamagedUtf16) {
  const std::string wide = utf16(kSmallLcp, true);
  EXPECT_THAT(refusal_of_file(write("a", wide + "1")), HasSubstr("ends within a character"));
  for (const char* half_a_pair : {"\x3D\xD8", "\x01\xDE", "\x3D\xD8##"}) {
    EXPECT_THAT(refusal_of_file(write("a", wide + half_a_pair)),
                HasSubstr("byte " + std::to_string(wide.size()) + " begins no UTF-16 character"));
  }
}

TEST_F(TextFile, RefusesAZeroByteAnywhere) {
  const std::string text = std::string(kSmallLcp) + std::string(100'000, ' ') + '\0';
  for (const std::string& bytes : {text, utf16(text, false), gzipped(text)}) {
    EXPECT_THAT(refusal_of_file(write("a", bytes)), HasSubstr("binary data"));
  }
}

TEST_F(TextFile, ReadsNumbersAsCAndFortranWriteThem) {
  EXPECT_THAT(io::read_vector(write("a", "+1 .5 2. -1.5E+2 1.25D-01 -3d0 007 1e-999"), 8),
              ElementsAre(1, 0.5, 2, -150, 0.125, -3, 7, 0));
}

TEST_F(TextFile, ReadsNoNumberInPart) {
  const auto refusal = [&](const char* word) {
    return refusal_of([&] { return io::read_vector(write("a", word), 1); });
  };
  for (const char* word : {"1e", "1.5.2", "1-2", "+-1", "--1", "0x10", "1_000", "2f", "+", "."}) {
    EXPECT_THAT(refusal(word), HasSubstr(std::string("found '") + word));
  }
  EXPECT_THAT(refusal("1,5"), HasSubstr("a comma separates numbers"));
  EXPECT_THAT(refusal_of_file(write("a", "1 0 1 1 1 1 2,5 -1")),
              HasSubstr("write decimals with a point"));
  EXPECT_THAT(refusal("\033[2J"), HasSubstr("'\\x1b[2J'"));
}

TEST_F(TextFile, RefusesEveryTruncationOfGzip) {
  const std::string whole = gzipped(kSmallLcp);
  for (std::size_t size = 2; size < whole.size(); ++size) {
    // zlib may need four bytes to know a file for gzip.
    EXPECT_THAT(refusal_of_file(write("a.gz", whole.substr(0, size))),
                HasSubstr(size < 4 ? path("a.gz") + ":" : "truncated"));
  }
}

TEST_F(TextFile, RefusesGzipWithAWrongChecksum) {
  std::string packed = gzipped(kSmallLcp);
  ++packed[packed.size() - 8];
  EXPECT_THAT(refusal_of_file(write("a.gz", packed)), HasSubstr("damaged"));
}

TEST_F(TextFile, LimitsOnlyWhatGzipExpandsTo) {
  const std::string text = std::string(kSmallLcp) + std::string(1'000'000, ' ');
  const io::ReadOptions options{.max_unpacked_bytes = 1 << 17};
  EXPECT_THAT(refusal_of_file(write("a.gz", gzipped(text)), options),
              HasSubstr("expands to more than 128 KiB"));
  EXPECT_EQ(refusal_of_file(write("a", text), options), "accepted");
}

TEST_F(TextFile, SaysWhyAFileIsNoProblem) {
  EXPECT_THAT(refusal_of_file(path("absent")), HasSubstr("absent: cannot be opened: No such file"));
  EXPECT_THAT(refusal_of_file(path("")), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal_of_file(write("a", " \n")), HasSubstr("is empty"));
  EXPECT_THAT(refusal_of_file(write("a", "\n<html>")), HasSubstr(":2: not an FCLIB"));
  EXPECT_THAT(refusal_of_file(write("a", std::string(100, '\0'))), HasSubstr("binary data"));
  EXPECT_THAT(refusal_of_file(write("a", "ROWS\nCOLUMNS\nENDATA")), HasSubstr("not a contact"));
}

}  // namespace
}  // namespace stiction::testing
