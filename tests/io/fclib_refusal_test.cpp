#include <cmath>
#include <filesystem>

#include "support/fclib_fixture.hpp"

namespace stiction::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const Rows& identity() {
  static const Rows rows{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  return rows;
}

Datasets local(Storage storage = Storage::columns) {
  return local_fclib({identity(), {-1, 0, 0}, {0.5}}, storage);
}

Datasets global() { return global_fclib({identity(), identity(), {-1, 0, 0}, {0, 0, 0}, {0.5}}); }

class BadFclib : public FileTest {
 protected:
  /// The refusal of `datasets` once `name`, below the problem's group, holds `contents`.
  std::string with(const std::string& name, const Datasets::mapped_type& contents,
                   Datasets datasets = local()) {
    const std::string& any = datasets.begin()->first;
    datasets[any.substr(0, any.find('/', 1) + 1) + name] = contents;
    return refusal_of_file(save(path("bad.hdf5"), datasets));
  }
};

TEST_F(BadFclib, NamesEachBadValue) {
  EXPECT_EQ(with("vectors/mu", Reals{-0.1}),
            path("bad.hdf5") + ": /fclib_local/vectors/mu[0] is negative: -0.1");
  for (const double bad : {NAN, INFINITY, -INFINITY}) {
    const Reals values{1, bad, 1};
    EXPECT_THAT(with("vectors/mu", Reals{bad}), HasSubstr("mu[0] is not finite"));
    for (const std::string name : {"vectors/q", "W/x"}) {
      EXPECT_THAT(with(name, values), HasSubstr(name + "[1] is not finite"));
    }
    for (const std::string name : {"vectors/f", "vectors/w", "M/x", "H/x"}) {
      EXPECT_THAT(with(name, values, global()), HasSubstr(name + "[1] is not finite"));
    }
  }
}

TEST_F(BadFclib, RefusesRepeatedEntriesThatOverflow) {
  Datasets datasets = local(Storage::triplets);
  datasets["/fclib_local/W/p"] = datasets["/fclib_local/W/i"] = Integers{1, 1, 2};
  EXPECT_THAT(with("W/x", Reals{1e308, 1e308, 1}, datasets), HasSubstr("add up to infinity"));
}

TEST_F(BadFclib, NamesMismatchedSizes) {
  EXPECT_THAT(with("vectors/q", Reals{1, 2}), HasSubstr("q has length 2"));
  EXPECT_THAT(with("vectors/mu", Reals{1, 2}), HasSubstr("mu of length 2 in 3D needs 6"));
  EXPECT_THAT(with("spacedim", Integers{5}), HasSubstr("spacedim must be from 2 to 3, not 5"));
  EXPECT_THAT(with("W/m", Integers{2'000'000'000}), HasSubstr("W is 2000000000 x 3"));
  EXPECT_THAT(with("W/m", Integers{-3}), HasSubstr("W/m must be from 0"));
  EXPECT_THAT(with("W/m", Integers{}), HasSubstr("W/m must hold one number"));
  EXPECT_THAT(with("W/n", Integers{2'000'000'000}), HasSubstr("W/p has length 4"));
  EXPECT_THAT(with("W/x", Reals{1, 1}), HasSubstr("W/x has length 2"));
  EXPECT_THAT(with("W/nz", Integers{-3}), HasSubstr("W/nz must be from -2"));
  EXPECT_THAT(with("W/nz", Integers{1 << 30}, local(Storage::triplets)), HasSubstr("too short"));
  EXPECT_THAT(with("vectors/f", Reals{1}, global()), HasSubstr("M is 3 x 3"));
  EXPECT_THAT(with("H/m", Integers{4}, global()), HasSubstr("H is 4 x 3"));
}

TEST_F(BadFclib, NamesIndicesOutOfRange) {
  for (const Storage storage : {Storage::columns, Storage::rows, Storage::triplets}) {
    EXPECT_THAT(with("W/i", Integers{0, 1, 3}, local(storage)), HasSubstr("W/i[2] is 3"));
    EXPECT_THAT(with("W/i", Integers{0, -1, 2}, local(storage)), HasSubstr("W/i[1] is -1"));
  }
  EXPECT_THAT(with("W/p", Integers{0, 3, 2}, local(Storage::triplets)), HasSubstr("W/p[1] is 3"));
  EXPECT_THAT(with("W/p", Integers{1, 2, 3, 4}), HasSubstr("W/p[0] is 1"));
  EXPECT_THAT(with("W/p", Integers{0, 2, 1, 3}), HasSubstr("W/p[2] is 1"));
  EXPECT_THAT(with("W/p", Integers{0, 1, 2, 1 << 30}), HasSubstr("too short"));
}

TEST_F(BadFclib, NamesEachMissingDataset) {
  for (const Datasets& whole : {local(), global()}) {
    for (const auto& dataset : whole) {
      if (dataset.first.ends_with("nzmax")) continue;
      Datasets rest = whole;
      rest.erase(dataset.first);
      EXPECT_THAT(refusal_of_file(save(path("a"), rest)), HasSubstr(dataset.first + " is missing"));
    }
  }
}

TEST_F(BadFclib, RefusesOtherKindsOfProblem) {
  EXPECT_THAT(with("V/m", Integers{1}), HasSubstr("equality constraints"));
  EXPECT_THAT(with("R/m", Integers{1}), HasSubstr("equality constraints"));
  EXPECT_THAT(with("G/m", Integers{1}, global()), HasSubstr("equality constraints"));
  EXPECT_THAT(refusal_of_file(save(path("a"), {{"/fclib_global_rolling/spacedim", Integers{5}}})),
              HasSubstr("rolling friction"));
  EXPECT_THAT(refusal_of_file(save(path("a"), {{"/weather", Reals{1}}})), HasSubstr("not FCLIB"));
}

TEST_F(BadFclib, RefusesWrongTypesAndShapes) {
  EXPECT_THAT(with("W/i", Reals{0, 1.5, 2}), HasSubstr("W/i[1] must be a whole number, not 1.5"));
  EXPECT_THAT(with("W/p", Reals{0, NAN, 2, 3}), HasSubstr("W/p[1] must be a whole number"));
  EXPECT_THAT(with("W/p", Reals{0, 1, 2, 1e300}), HasSubstr("W/p[3] is 1e+300, outside"));
  EXPECT_THAT(with("W/m", Reals{3.25}), HasSubstr("W/m must be a whole number, not 3.25"));
  EXPECT_THAT(with("W/nz", Reals{INFINITY}), HasSubstr("W/nz must be from -2"));
  const Oddity text = [](hid_t file, const char* name) {
    create_dataset(file, name, H5T_C_S1, {3});
  };
  EXPECT_THAT(with("vectors/q", text), HasSubstr("q must hold real numbers"));
  const Oddity table = [](hid_t file, const char* name) {
    create_dataset(file, name, H5T_IEEE_F64LE, {2, 3}, Reals(6).data());
  };
  EXPECT_THAT(with("vectors/q", table), HasSubstr("q must be a list"));
  const Oddity group = [](hid_t file, const char* name) {
    H5Gclose(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  };
  EXPECT_THAT(with("vectors/q", group), HasSubstr("q must be a dataset"));
}

TEST_F(BadFclib, RefusesDatasetsThatClaimMoreThanTheFileHolds) {
  for (const bool compressed : {false, true}) {
    const Oddity hollow = [=](hid_t file, const char* name) {
      const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
      const hsize_t chunk = 1024;
      H5Pset_chunk(creation, 1, &chunk);
      if (compressed) H5Pset_deflate(creation, 6);
      create_dataset(file, name, H5T_IEEE_F64LE, {hsize_t{1} << 40U}, nullptr, creation);
      H5Pclose(creation);
    };
    EXPECT_THAT(with("W/x", hollow), HasSubstr("W/x claims 1099511627776 numbers"));
  }
}

TEST_F(BadFclib, NamesACompressionThatIsMissing) {
  // HDF5 keeps the numbers from 256 to 511 for tests.
  constexpr H5Z_filter_t kFilter = 300;
  const Oddity packed = [](hid_t file, const char* name) {
    const H5Z_func_t never = [](auto...) -> std::size_t { return 0; };
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kFilter, 1, 1, "squeeze", nullptr, nullptr, never};
    H5Zregister(&filter);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_filter(creation, kFilter, H5Z_FLAG_MANDATORY, 0, nullptr);
    create_first_chunk(file, name, 3, "packed", 3, creation);
    H5Zunregister(kFilter);
  };
  EXPECT_THAT(with("W/x", packed), HasSubstr("W/x is compressed with 'squeeze' (HDF5 filter 300)"));
}

TEST_F(BadFclib, RefusesARealTypeWhoseFieldsLieOutsideIt) {
  // The description of a double: its precision, and the places and sizes of exponent and mantissa.
  const std::string sound("\x40\x00\x34\x0B\x00\x34", 6);
  const std::string bytes = contents_of(save(path("sound.hdf5"), local()));
  for (std::size_t field = 2; field < sound.size(); ++field) {
    std::string damaged = sound;
    damaged[field] = '\xF0';
    EXPECT_THAT(refusal_of_file(write("bad.hdf5", replaced(bytes, sound, damaged))),
                AnyOf(HasSubstr("damaged number type"), HasSubstr("HDF5 failed")));
  }
}

TEST_F(BadFclib, ReadsNothingFromOtherFiles) {
  const std::string other = save(path("other.hdf5"), local());
  const Oddity link = [&](hid_t file, const char* name) {
    H5Lcreate_external(other.c_str(), name, file, name, H5P_DEFAULT, H5P_DEFAULT);
  };
  EXPECT_THAT(with("vectors/q", link), HasSubstr("q is a link"));
  const Oddity external = [&](hid_t file, const char* name) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_external(creation, other.c_str(), 0, 3 * sizeof(double));
    create_dataset(file, name, H5T_IEEE_F64LE, {3}, nullptr, creation);
    H5Pclose(creation);
  };
  EXPECT_THAT(with("vectors/q", external), HasSubstr("q is stored in another file"));
}

TEST_F(BadFclib, RefusesEveryTruncationWithoutPrinting) {
  const std::string file = save(path("cut.hdf5"), local());
  ::testing::internal::CaptureStderr();
  for (auto size = std::filesystem::file_size(file); size-- > 0;) {
    std::filesystem::resize_file(file, size);
    EXPECT_THAT(refusal_of_file(file), StartsWith(file + ":")) << size;
    if (size == 2000) {
      EXPECT_THAT(refusal_of_file(file), HasSubstr("truncated"));
    }
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(BadFclib, ExplainsThatItTakesNoGzipAndNoRhs) {
  const std::string file = save(path("a.hdf5"), local());
  EXPECT_THAT(refusal_of_file(write("a.hdf5.gz", gzipped(contents_of(file)))),
              AllOf(HasSubstr("HDF5"), HasSubstr("without gzip")));
  EXPECT_THAT(refusal_of_file(file, {.rhs = write("q", "1 2 3")}), HasSubstr("holds its own q"));
}

}  // namespace
}  // namespace stiction::testing
