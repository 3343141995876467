#include <array>
#include <cmath>
#include <random>

#include "support/fclib_fixture.hpp"

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

using Fclib = FileTest;

constexpr std::array kStorages{Storage::columns, Storage::rows, Storage::triplets};

Tableau lopsided() { return {{{4, 1, 0}, {0, 5, 2}, {3, 0, 6}}, {-1, 2, 3}, {0.5}}; }

GlobalProblem with_mass(const Rows& mass) {
  return {mass, {{1, 0, 2}, {0, 1, 1}}, {2, 4}, {0.5, 0, 0}, {0.3}};
}

TEST_F(Fclib, ReadsEveryStorageWithoutTransposing) {
  for (const Storage storage : kStorages) {
    EXPECT_EQ(tableau_of(save(path("a"), local_fclib(lopsided(), storage))), lopsided());
  }
}

TEST_F(Fclib, AddsRepeatedTripletsAndIgnoresSpareRoom) {
  Datasets datasets = local_fclib(lopsided());
  datasets["/fclib_local/W/nz"] = Integers{4};
  datasets["/fclib_local/W/i"] = Integers{0, 2, 0, 1, -77};
  datasets["/fclib_local/W/p"] = Integers{1, 2, 1, 1, 99};
  datasets["/fclib_local/W/x"] = Reals{1.5, 7, 2, 0, NAN};
  EXPECT_EQ(tableau_of(save(path("a"), datasets)).rows, (Rows{{0, 3.5, 0}, {0, 0, 0}, {0, 0, 7}}));
}

TEST_F(Fclib, ReadsOtherNumberTypesShapesAndCompression) {
  Datasets datasets = local_fclib(lopsided());
  datasets["/fclib_local/spacedim"] = [](hid_t file, const char* name) {
    const double three = 3;
    create_dataset(file, name, H5T_STD_U64BE, {}, &three);
  };
  datasets["/fclib_local/vectors/q"] = [](hid_t file, const char* name) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const std::vector<hsize_t> column{3, 1};
    H5Pset_chunk(creation, 2, column.data());
    H5Pset_deflate(creation, 6);
    create_dataset(file, name, H5T_IEEE_F32BE, column, lopsided().q.data(), creation);
    H5Pclose(creation);
  };
  EXPECT_EQ(tableau_of(save(path("a"), datasets)), lopsided());
}

TEST_F(Fclib, ReadsWholeNumbersThatAreStoredAsDoubles) {
  for (const Storage storage : kStorages) {
    Datasets datasets = local_fclib(lopsided(), storage);
    for (auto& [name, contents] : datasets) {
      if (const auto* whole = std::get_if<Integers>(&contents)) {
        contents = Reals(whole->begin(), whole->end());
      }
    }
    EXPECT_EQ(tableau_of(save(path("a"), datasets)), lopsided());
  }
}

TEST_F(Fclib, ReadsWhatIsLeftAtTheFillValue) {
  Datasets datasets = local_fclib(lopsided());
  datasets["/fclib_local/vectors/mu"] = [](hid_t file, const char* name) {
    create_dataset(file, name, H5T_IEEE_F64LE, {1});
  };
  datasets["/fclib_local/vectors/q"] = [](hid_t file, const char* name) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const double fill = 7;
    H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
    create_first_chunk(file, name, 3, bytes_of({-1}), 1, creation);
  };
  EXPECT_EQ(tableau_of(save(path("a"), datasets)), (Tableau{lopsided().rows, {-1, 7, 7}, {0}}));
}

TEST_F(Fclib, ReadsLzf) {
  constexpr H5Z_filter_t kLzf = 32000;
  // A literal run of the 8 bytes of -1, and then 16 bytes copied from 8 bytes back.
  const std::string packed = '\x07' + bytes_of({-1}) + "\xE0\x07\x07";
  const auto saved = [&](const std::string& chunk, const std::vector<unsigned>& parameters) {
    Datasets datasets = local_fclib(lopsided());
    datasets["/fclib_local/vectors/q"] = [&](hid_t file, const char* name) {
      // HDF5 creates no dataset with a filter that can only unpack.
      if (H5Zfilter_avail(kLzf) > 0) H5Zunregister(kLzf);
      const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
      H5Pset_filter(creation, kLzf, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data());
      create_first_chunk(file, name, 3, chunk, 3, creation);
    };
    return save(path("a"), datasets);
  };
  if (STICTION_HAS_LZF == 0) GTEST_SKIP() << "built without liblzf";
  EXPECT_THAT(tableau_of(saved(packed, {4, 261, 24})).q, ElementsAre(-1, -1, -1));
  EXPECT_THAT(tableau_of(saved(packed, {})).q, ElementsAre(-1, -1, -1));
  EXPECT_THAT(refusal_of_file(saved("\xE0\x07\x07", {4, 261, 24})),
              HasSubstr("HDF5 failed on /fclib_local/vectors/q"));
}

TEST_F(Fclib, GivesPlanarContactsAnUncoupledThirdRow) {
  const Tableau planar{
      {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}, {13, 14, 15, 16}}, {1, 2, 3, 4}, {0.1, 0}};
  const std::string file = save(path("a"), local_fclib(planar, Storage::rows, 2));
  const Tableau padded{{{1, 2, 0, 3, 4, 0},
                        {5, 6, 0, 7, 8, 0},
                        {0, 0, 6, 0, 0, 0},
                        {9, 10, 0, 11, 12, 0},
                        {13, 14, 0, 15, 16, 0},
                        {0, 0, 0, 0, 0, 16}},
                       {1, 2, 0, 3, 4, 0},
                       {0.1, 0}};
  EXPECT_EQ(tableau_of(file), padded);

  const io::ContactFile contacts = io::read_contact_problem(file);
  EXPECT_EQ(contacts.kind(), io::ProblemKind::friction);
  EXPECT_EQ(contacts.rows(), 6);
  EXPECT_EQ(contacts.file_rows(), 4);
  EXPECT_EQ(contacts.to_file_order(padded.q), planar.q);
  EXPECT_EQ(contacts.from_file_order(planar.q), padded.q);
  EXPECT_THAT(refusal_of([&] { return contacts.to_file_order(planar.q); }),
              HasSubstr("expected 6 impulses, not 4"));
}

TEST_F(Fclib, ReducesAGlobalProblem) {
  // M⁻¹ = [1 -1; -1 2].
  const Rows expected{{1, -1, 1}, {-1, 2, 0}, {1, 0, 2}};
  for (const Storage storage : kStorages) {
    const std::string file = save(path("a"), global_fclib(with_mass({{2, 1}, {1, 1}}), storage));
    const Tableau reduced = tableau_of(file);
    for (std::size_t row = 0; row < expected.size(); ++row) {
      EXPECT_THAT(reduced.rows.at(row), Pointwise(DoubleNear(1e-14), expected[row]));
    }
    EXPECT_THAT(reduced.q, Pointwise(DoubleNear(1e-14), Reals{-1.5, 6, 2}));
    EXPECT_THAT(io::read_contact_problem(file).notices(), IsEmpty());
  }
}

TEST_F(Fclib, MirrorsAMassThatIsStoredAsOneTriangle) {
  const Tableau whole = tableau_of(save(path("a"), global_fclib(with_mass({{2, 1}, {1, 1}}))));
  for (const Storage storage : kStorages) {
    for (const Rows& half : {Rows{{2, 1}, {0, 1}}, Rows{{2, 0}, {1, 1}}}) {
      const std::string file = save(path("a"), global_fclib(with_mass(half), storage));
      EXPECT_EQ(tableau_of(file), whole);
      EXPECT_THAT(io::read_contact_problem(file).notices(), ElementsAre(HasSubstr("mirrored")));
    }
  }
}

TEST_F(Fclib, LeavesOtherUnsymmetricMatricesAsTheyAre) {
  // M⁻¹ = [-1 1; 2 -1].
  EXPECT_EQ(tableau_of(save(path("a"), global_fclib(with_mass({{1, 1}, {2, 1}})))).rows,
            (Rows{{-1, 1, -1}, {2, -1, 3}, {0, 1, 1}}));
  const Tableau local{{{4, 1, 0}, {0, 5, 2}, {0, 0, 6}}, {-1, 2, 3}, {0.5}};
  const std::string file = save(path("a"), local_fclib(local));
  EXPECT_EQ(tableau_of(file), local);
  EXPECT_THAT(io::read_contact_problem(file).notices(), ElementsAre(HasSubstr("as stored")));
}

TEST_F(Fclib, RefusesASingularMassButNotABadlyScaledOne) {
  const auto refusal = [&](const Rows& mass) {
    return refusal_of_file(save(path("a"), global_fclib(with_mass(mass))));
  };
  for (const Rows& mass :
       {Rows{{0, 0}, {0, 0}}, Rows{{1, 0}, {0, 0}}, Rows{{1, 1}, {0, 1}}, Rows{{1, 2}, {2, 4}},
        Rows{{0.1, 0.3}, {0.3, 0.9}}, Rows{{1, 1}, {1, 1 + 1e-14}}}) {
    EXPECT_THAT(refusal(mass), HasSubstr("M is singular"));
  }
  EXPECT_EQ(refusal({{1e-20, 0.5}, {0.5, 1e20}}), "accepted");
  EXPECT_EQ(refusal({{0, 1}, {1, 0}}), "accepted");
  EXPECT_THAT(refusal({{1e-308, 0}, {0, 1}}), HasSubstr("overflows when M is eliminated"));
}

TEST_F(Fclib, ReadsProblemsWithoutContactsOrBodies) {
  EXPECT_EQ(tableau_of(save(path("a"), local_fclib({}))), Tableau{});
  EXPECT_EQ(tableau_of(save(path("a"), global_fclib({.mass = {{2}}, .h = {{}}, .f = {1}}))),
            Tableau{});
  EXPECT_EQ(tableau_of(save(path("a"), global_fclib({.w = {1, 2, 3}, .mu = {0}}))),
            (Tableau{Rows(3, Reals(3)), {1, 2, 3}, {0}}));
}

template <class T>
void expect_exact_round_trip(const std::string& file, Layout layout) {
  constexpr std::size_t kSize = 9;
  constexpr std::size_t kStride = 11;
  std::mt19937 random(7);
  std::normal_distribution<T> normal;
  std::vector<T> matrix(kSize * kStride, NAN);
  Tableau expected{.rows = Rows(kSize), .mu = {0, 0.25, 2}};
  for (std::size_t i = 0; i < kSize; ++i) {
    expected.q.push_back(normal(random));
    for (std::size_t j = 0; j < kSize; ++j) {
      const T value = random() % 3 == 0 ? 0 : normal(random);
      matrix[layout == Layout::row_major ? i * kStride + j : j * kStride + i] = value;
      expected.rows[i].push_back(value);
    }
  }
  const std::vector<T> q(expected.q.begin(), expected.q.end());
  const std::vector<T> mu(expected.mu.begin(), expected.mu.end());
  io::write_fclib(file, FrictionProblem<T>{{matrix.data(), kSize, kSize, layout, kStride}, q, mu});
  EXPECT_EQ(tableau_of(file), expected);
}

TEST_F(Fclib, WritesWhatItReadsBackExactly) {
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    expect_exact_round_trip<float>(path("a"), layout);
    expect_exact_round_trip<double>(path("a"), layout);
  }
  io::write_fclib(path("a"), FrictionProblem<double>{});
  EXPECT_EQ(tableau_of(path("a")), Tableau{});
  EXPECT_THAT(listing(), ElementsAre("a"));
}

TEST_F(Fclib, CapturesBadValuesButNotBadViews) {
  const Reals matrix(9, NAN);
  const Reals q(3);
  const Reals mu{0.5};
  const MatrixView<double> view(matrix.data(), 3, 3, Layout::row_major);
  const auto refusal = [&](const FrictionProblem<double>& problem) {
    return refusal_of([&] { io::write_fclib(path("a"), problem); });
  };
  EXPECT_THAT(refusal({view, q, q}), HasSubstr("mu of length 3 needs 9 rows"));
  EXPECT_THAT(refusal({view, {q.data(), 3, Memory::device}, mu}), HasSubstr("q is in device"));
  EXPECT_THAT(refusal({{matrix.data(), 3, 3, Layout::row_major, 2}, q, mu}), HasSubstr("stride"));
  EXPECT_THAT(listing(), IsEmpty());

  EXPECT_EQ(refusal({view, q, mu}), "accepted");
  EXPECT_THAT(refusal_of_file(path("a")), HasSubstr("W/x[0] is not finite"));
}

}  // namespace
}  // namespace stiction::testing
