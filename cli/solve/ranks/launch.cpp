#include "cli/solve/ranks/launch.hpp"

#include <dlfcn.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace stiction::cli {
namespace {

struct LaunchVariables {
  const char* rank;
  const char* size;
  const char* rank_on_node;
};

/// Of Open MPI's mpirun, of MPICH's, and of Slurm's srun with PMIx.
constexpr std::array kLaunchers{
    LaunchVariables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    LaunchVariables{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    LaunchVariables{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};

/// Negative unless the variable holds a count.
int count_in(const char* variable) {
  int count = -1;
  if (const char* text = std::getenv(variable)) {
    std::from_chars(text, text + std::strlen(text), count);
  }
  return count;
}

}  // namespace

std::optional<Launch> find_launch() {
  for (const LaunchVariables& variables : kLaunchers) {
    const int rank = count_in(variables.rank);
    const int size = count_in(variables.size);
    if (rank < 0 || size <= rank) continue;
    if (size == 1) break;
    const int rank_on_node = count_in(variables.rank_on_node);
    return Launch{rank, size, rank_on_node >= 0 ? rank_on_node : rank};
  }
  return std::nullopt;
}

std::unique_ptr<Channel> open_channel(const Launch& launch, std::string& why_not) {
  constexpr std::string_view kModule = STICTION_MPI_MODULE;
  if (kModule.empty()) {
    why_not = "this build has no MPI";
    return nullptr;
  }
  const auto module = std::filesystem::read_symlink("/proc/self/exe").parent_path() / kModule;
  // Open MPI's own plug-ins look its symbols up globally.
  void* const library = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = library != nullptr ? dlsym(library, "stiction_open_channel") : nullptr;
  if (entry == nullptr) {
    why_not = std::string("MPI cannot be loaded (") + dlerror() + ")";
    return nullptr;
  }
  std::unique_ptr<Channel> channel(reinterpret_cast<decltype(&stiction_open_channel)>(entry)());
  if (channel->size() != launch.size) {
    why_not = "the launcher belongs to another MPI than this build";
    return nullptr;
  }
  return channel;
}

}  // namespace stiction::cli
