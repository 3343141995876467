// Permissions, links, pipes and descriptors.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "support/files.hpp"

namespace stiction::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using PosixOutputFile = FileTest;

constexpr std::array kValues{1.5, -2.0};
constexpr std::string_view kLines = "1.5\n-2\n";

TEST_F(PosixOutputFile, ReplacesAFileAndKeepsItsPermissions) {
  const std::string file = write("a", "an older and longer solution");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file, owner_only);
  io::write_vector(file, kValues);
  EXPECT_EQ(contents_of(file), kLines);
  EXPECT_EQ(fs::status(file).permissions(), owner_only);
  EXPECT_THAT(listing(), ElementsAre("a"));
}

TEST_F(PosixOutputFile, WritesThroughLinksEvenToANewFile) {
  fs::create_symlink("second", path("first"));
  fs::create_symlink(path("target"), path("second"));
  io::write_vector(path("first"), kValues);
  EXPECT_TRUE(fs::is_symlink(path("first")) && fs::is_symlink(path("second")));
  EXPECT_EQ(contents_of(path("target")), kLines);
}

TEST_F(PosixOutputFile, WritesIntoAPipe) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  const int reader = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  io::write_vector(path("pipe"), kValues);
  std::string received(kLines.size(), ' ');
  EXPECT_EQ(read(reader, received.data(), received.size()), kLines.size());
  close(reader);
  EXPECT_EQ(received, kLines);
}

TEST_F(PosixOutputFile, ContinuesAnOpenDescriptor) {
  const int log = open(write("log", "before\n").c_str(), O_WRONLY | O_APPEND);
  io::write_vector("/dev/fd/" + std::to_string(log), kValues);
  close(log);
  EXPECT_EQ(contents_of(path("log")), "before\n" + std::string(kLines));
}

TEST_F(PosixOutputFile, IsRefusedForTheSystemsReason) {
  const auto refusal = [](const std::string& file) {
    return refusal_of([&] { io::check_writable(file); });
  };
  EXPECT_THAT(refusal(path(std::string(300, 'n'))), HasSubstr("too long"));
  EXPECT_THAT(listing(), IsEmpty());

  EXPECT_THAT(refusal(write("file", "") + "/new"), HasSubstr("Not a directory"));
  fs::create_symlink("loop", path("loop"));
  EXPECT_THAT(refusal(path("loop")), HasSubstr("symbolic links"));
}

}  // namespace
}  // namespace stiction::testing
