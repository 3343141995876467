#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "support/files.hpp"

namespace stiction::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using OutputFile = FileTest;

TEST_F(OutputFile, HoldsNumbersThatReadBackExactly) {
  std::mt19937_64 random(3);
  std::vector<double> values{0, 0.1, 5e-324, 1.7976931348623157e308};
  while (values.size() < 2000) {
    const auto value = std::bit_cast<double>(random());
    if (std::isfinite(value)) values.push_back(value);
  }
  io::write_vector(path("a"), values);
  EXPECT_EQ(io::read_vector(path("a"), values.size()), values);
}

TEST_F(OutputFile, ReplacesAFileWholeOrNotAtAll) {
  const std::string file = write("a", "an older and longer solution");
  int pieces = 0;
  const auto breaks_off = [&] {
    return ++pieces < 3 ? std::string("part") : throw InputError("broken off");
  };
  EXPECT_THAT(refusal_of([&] { io::write_text(file, breaks_off); }), HasSubstr("broken off"));
  EXPECT_EQ(contents_of(file), "an older and longer solution");
  io::write_vector(file, std::array{1.5, -2.0});
  EXPECT_EQ(contents_of(file), "1.5\n-2\n");
  EXPECT_THAT(listing(), ElementsAre("a"));
}

TEST_F(OutputFile, MayHaveANameInAnyScript) {
  const fs::path file = fs::path(path("")) / u8"摩擦 é.txt";
  io::write_vector(file, std::array{1.5});
  EXPECT_THAT(io::read_vector(file, 1), ElementsAre(1.5));
  EXPECT_THAT(refusal_of([&] { return io::read_vector(file, 2); }), HasSubstr("摩擦 é.txt"));
}

TEST_F(OutputFile, IsCheckedWithoutBeingCreated) {
  const auto refusal = [](const std::string& file) {
    return refusal_of([&] { io::check_writable(file); });
  };
  EXPECT_EQ(refusal(path("new")), "accepted");
  EXPECT_THAT(refusal(path("absent/new")), HasSubstr("its directory does not exist"));
  EXPECT_THAT(refusal(path("")), HasSubstr("Is a directory"));
  EXPECT_THAT(listing(), IsEmpty());
}

}  // namespace
}  // namespace stiction::testing
