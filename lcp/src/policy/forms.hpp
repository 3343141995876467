#pragma once

// The constants by which io::choose_form decides how a file's W is held.

#include <cstddef>

namespace stiction::policy {

/// A share of W's 3 × 3 blocks. With this many, a sweep takes the CPU as long in either form.
inline constexpr double kLeastDenseShare = 1.0 / 3;

/// The same share on a GPU that must be used. It waits for each of the many colours of a full W, so
/// it takes the dense form sooner.
inline constexpr double kLeastDenseShareOnGpu = 1.0 / 16;

/// Rows. Whoever names a rung of the ladder expects its order of updates, which colours would
/// change. So the form is dense while that takes no more than 512 MiB.
inline constexpr std::size_t kMostRowsForNamedRung = 8192;

/// Blocks for each contact. Eliminating M gives a mesh or a tray a block of W for every two of its
/// contacts, so W is formed only while it stays in proportion to the file.
inline constexpr double kMostBlocksPerContact = 256;

/// Blocks beyond those. They take 19 MiB, and let a full W of some 650 contacts be formed.
inline constexpr double kSpareBlocks = 1 << 18;

/// The same for whoever asks for what needs a matrix. They take 1.2 GiB.
inline constexpr double kSpareBlocksIfAsked = 1 << 24;

}  // namespace stiction::policy
