#pragma once

#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/lcp/form.hpp"
#include "stiction/lcp/io.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::cli {

/// Solves the file in precision T, and judges the answer on the CPU against the file's own float64
/// data. The result's error is that judgement, and its status is `solved` only if that passes by
/// more than the uncertainty of its W.
///
/// `impulses` holds the warm start on entry and the best answer on return. Building W counts
/// towards the seconds and the time limit.
template <class T>
Result checked_solve(const io::ContactFile& file, io::Form form, const Device& device,
                     const Settings& settings, std::vector<double>& impulses);

}  // namespace stiction::cli
