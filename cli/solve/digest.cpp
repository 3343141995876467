#include "cli/solve/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <new>
#include <system_error>
#include <vector>

#include "cli/common/paths.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::cli {
namespace {

constexpr std::streamsize kDigestChunk = 1 << 16;

std::string in_hex(XXH64_hash_t hash) { return fmt::format("{:016x}", hash); }

[[noreturn]] void refuse_to_digest(const std::string& path, std::string_view step) {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(fmt::format("{}: cannot be {}: {}", path, step, cause));
}

}  // namespace

std::string digest_of_text(std::string_view text) {
  return in_hex(XXH64(text.data(), text.size(), /*seed=*/0));
}

std::string digest_of_file(const std::string& path) {
  if (is_stream(path)) {
    throw InputError(fmt::format("{}: --out-dir needs a file that can be read twice", path));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_to_digest(path, "opened");

  const std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> state(XXH64_createState(),
                                                                         XXH64_freeState);
  if (!state) throw std::bad_alloc();
  XXH64_reset(state.get(), /*seed=*/0);
  std::vector<char> chunk(kDigestChunk);
  while (file.read(chunk.data(), kDigestChunk).gcount() > 0) {
    XXH64_update(state.get(), chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (file.bad()) refuse_to_digest(path, "read");
  return in_hex(XXH64_digest(state.get()));
}

}  // namespace stiction::cli
