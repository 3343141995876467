#include "fuzz/targets.hpp"
#include "support/files.hpp"

namespace stiction::testing {
namespace {

namespace fs = std::filesystem;

struct Target {
  std::string_view name;
  bool (*read)(std::string_view input);
};

constexpr auto kTargets = std::to_array<Target>({
#ifdef STICTION_HAS_SCENE
    {"bullet", fuzz::bullet},
#endif
    {"costs", fuzz::costs},
    {"fclib", fuzz::fclib},
    {"matrix_market", fuzz::matrix_market},
    {"mps", fuzz::mps},
    {"siconos", fuzz::siconos},
    {"text", fuzz::text},
});

class Replay : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(STICTION_FUZZ_INPUTS)) GTEST_SKIP() << "the source tree is not here";
  }

  /// Calls `check(target, input)` for each file in `folder`/TARGET.
  template <class Check>
  static void for_each_input(std::string_view folder, const Check& check) {
    int inputs = 0;
    for (const Target& target : kTargets) {
      std::error_code none;
      for (const fs::path& file :
           fs::directory_iterator(fs::path(STICTION_FUZZ_INPUTS) / folder / target.name, none)) {
        SCOPED_TRACE(file);
        check(target, contents_of(file));
        ++inputs;
      }
    }
    EXPECT_GT(inputs, 0);
  }
};

// A seed that is refused would leave the fuzzer at the reader's door.
TEST_F(Replay, EverySeedIsRead) {
  for_each_input("seeds", [](const Target& target, const std::string& input) {
    EXPECT_TRUE(target.read(input));
  });
}

TEST_F(Replay, NoFaultComesBack) {
  for_each_input("faults", [](const Target& target, const std::string& input) {
    EXPECT_NO_THROW(target.read(input));
  });
}

}  // namespace
}  // namespace stiction::testing
