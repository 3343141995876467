#include "kernels/instruction_sets.hpp"
#include "support/sparse_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

// The problem is one strip, so its order is the reference's. Its rows have odd and even lengths.
TEST(SparseSimd, EveryInstructionSetSweepsAsTheReferenceDoes) {
  constexpr Pattern kPattern{.contacts = 60, .clique = 13, .long_row = true};
  Settings three{.tolerance = 0, .max_iterations = 3, .variant = Variant::reference};
  const auto expected =
      answer_of(ContactSolver<double>(Device::cpu(1), three), random_sparse<double>(kPattern));
  three.variant = Variant::simd;
  on_every_instruction_set([&] {
    in_both_precisions([&]<class T>(T) {
      const auto found =
          answer_of(ContactSolver<T>(Device::cpu(1), three), random_sparse<T>(kPattern));
      EXPECT_LT(distance(expected.impulses, found.impulses),
                50 * std::numeric_limits<T>::epsilon());
    });
  });
}

}  // namespace
}  // namespace stiction::testing
