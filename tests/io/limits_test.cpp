#include "stiction/lcp/cost_file.hpp"
#include "stiction/lcp/program_file.hpp"
#include "support/capped.hpp"
#include "support/fclib_fixture.hpp"

namespace stiction::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

std::string repeated(std::string_view text, std::size_t times) {
  std::string whole;
  whole.reserve(text.size() * times);
  while (times-- > 0) whole += text;
  return whole;
}

class Limits : public CappedTest {
 protected:
  std::string as_problem(const std::string& file, const io::ReadOptions& options = {}) {
    return capped_refusal([&] { return io::read_contact_problem(file, options).dense<double>(); });
  }

  std::string as_costs(std::string_view text) {
    const std::string file = write("costs", text);
    return capped_refusal([&] { io::read_costs(file); });
  }

  std::vector<std::string> as_any_text(const std::string& file) {
    return {as_problem(file), capped_refusal([&] { io::read_program(file); }),
            capped_refusal([&] { io::read_costs(file); }),
            capped_refusal([&] { io::read_vector(file, 3); })};
  }

  std::string as_matrix_market(const std::string& rows, const std::string& entries = "0") {
    const std::string start = "%%MatrixMarket matrix coordinate real general\n" + rows + ' ';
    return as_problem(write("m", start + rows + ' ' + entries), {.rhs = write("q", start + "1 0")});
  }

  std::string as_fclib_with(const std::string& name, const Datasets::mapped_type& contents) {
    Datasets datasets = local_fclib({{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {-1, 0, 0}, {0.5}});
    datasets["/fclib_local/" + name] = contents;
    return as_problem(save(path("a.hdf5"), datasets));
  }
};

TEST_F(Limits, LeaveRoomForASmallProblem) {
  EXPECT_EQ(as_problem(write("a", kSmallLcp)), "accepted");
  EXPECT_EQ(as_matrix_market("1000"), "accepted");
  EXPECT_EQ(as_fclib_with("info/title", Integers{1}), "accepted");
}

TEST_F(Limits, OfText) {
  const std::string huge = padded(repeated("1\n", kMebibyte), 8192 * kMebibyte);
  EXPECT_THAT(as_any_text(huge), Each(HasSubstr("the text needs 8 GiB of memory")));
  EXPECT_THAT(as_any_text("/dev/zero"), Each(HasSubstr("binary data")));
}

TEST_F(Limits, OfGzip) {
  const std::string bomb = write("a.gz", repeated(gzipped(std::string(8 * kMebibyte, ' ')), 256));
  EXPECT_THAT(as_any_text(bomb), Each(HasSubstr("memory")));
  EXPECT_THAT(as_problem(bomb, {.max_unpacked_bytes = kMebibyte}),
              HasSubstr("expands to more than 1 MiB"));
}

TEST_F(Limits, OfSiconosLcp) {
  EXPECT_THAT(as_problem(write("a", "1048577 0")), HasSubstr("from 0 to 1048576, not 1048577"));
  EXPECT_THAT(as_problem(write("a", replaced("N 0 N N N N 1", "N", "1048576"))),
              HasSubstr("cannot hold the 1099511627776 numbers"));
}

TEST_F(Limits, OfMatrixMarket) {
  EXPECT_THAT(as_matrix_market("1048577"), HasSubstr("from 0 to 1048576, not 1048577"));
  EXPECT_THAT(as_matrix_market("1048576"), HasSubstr("matrix needs 8 TiB of memory"));
  EXPECT_THAT(as_matrix_market("9", "1e15"), HasSubstr("cannot hold"));

  const std::string q = write("q", "%%MatrixMarket matrix coordinate real general\n2e9 1 0");
  EXPECT_THAT(capped_refusal([&] { io::read_vector(q, 2'000'000'000); }),
              HasSubstr("the vector needs 14.9 GiB"));
}

TEST_F(Limits, OfMps) {
  // The entries must also outgrow what earlier tests have left free in the heap.
  const std::string columns = repeated(" x r 1 r 1\n", 4 * kMebibyte);
  const std::string file = write("a", "ROWS\n E r\nCOLUMNS\n" + columns + "ENDATA\n");
  EXPECT_THAT(capped_refusal([&] { io::read_program(file); }), HasSubstr("memory"));
}

TEST_F(Limits, OfCostMatrices) {
  EXPECT_THAT(as_costs("16777217\n1 2\n"), HasSubstr("from 1 to 16777216, not 16777217"));
  EXPECT_THAT(as_costs("16777216\n1 2\n"), HasSubstr("cannot hold"));
  constexpr std::size_t kPastLimit = 16 * kMebibyte + 2;
  EXPECT_THAT(as_costs(repeated("1,", kPastLimit)), HasSubstr("memory"));
  EXPECT_THAT(as_costs(repeated("1\n", kPastLimit)), HasSubstr("memory"));
}

TEST_F(Limits, OfFclib) {
  const Oddity too_many = [](hid_t file, const char* name) {
    const double rows = 0x1p31;
    create_dataset(file, name, H5T_STD_I64LE, {1}, &rows);
  };
  EXPECT_THAT(as_fclib_with("W/m", too_many), HasSubstr("from 0 to 2147483647, not 2147483648"));

  for (const hsize_t length : {(hsize_t{1} << 24U) + 1, hsize_t{1} << 40U}) {
    const Oddity hollow = [=](hid_t file, const char* name) {
      create_dataset(file, name, H5T_IEEE_F64LE, {length});
    };
    EXPECT_THAT(as_fclib_with("W/x", hollow),
                HasSubstr("more than the file holds; at most 16777216 may be left at the fill"));
  }
  const Oddity tiny_chunks = [](hid_t file, const char* name) {
    create_first_chunk(file, name, kMebibyte, bytes_of({1}), 1, H5Pcreate(H5P_DATASET_CREATE));
  };
  EXPECT_THAT(as_fclib_with("W/x", tiny_chunks), HasSubstr("more than the file holds"));

  // Packed zeros, one byte each in the file and eight in memory.
  const Oddity packed = [](hid_t file, const char* name) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const hsize_t chunk = kMebibyte;
    H5Pset_chunk(creation, 1, &chunk);
    H5Pset_deflate(creation, 1);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    create_dataset(file, name, H5T_STD_I8LE, {128 * chunk}, nullptr, creation);
    H5Pclose(creation);
  };
  EXPECT_THAT(as_fclib_with("W/i", packed), HasSubstr("W/i needs 1.001 GiB of memory"));

  const std::string full = save(path("full.hdf5"), global_fclib(one_freedom_on(40'000)));
  EXPECT_THAT(as_problem(full), HasSubstr("a dense 120000 x 120000 matrix needs"));
  EXPECT_THAT(capped_refusal([&] { return io::read_contact_problem(full).sparse<float>(); }),
              HasSubstr("a W of 1600000000 blocks needs"));
}

}  // namespace
}  // namespace stiction::testing
