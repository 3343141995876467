#include <fmt/core.h>

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/json_line.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::cli {
namespace {

void print_info(bool json) {
  const Device cpu = Device::cpu();
  std::vector<std::string> gpus(static_cast<std::size_t>(Device::cuda_count()));
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    gpus[index] = Device::cuda(static_cast<int>(index)).name();
  }

  if (json) {
    fmt::print("{}\n", json_line({{"version", version()},
                                  {"cpu", cpu.name()},
                                  {"threads", std::int64_t{cpu.threads()}},
                                  {"vector_instruction_set", vector_instruction_set()},
                                  {"gpus", gpus}}));
    return;
  }
  fmt::print("version  {}\ncpu      {}\nthreads  {}\nvectors  {}\n", version(), cpu.name(),
             cpu.threads(), vector_instruction_set());
  if (gpus.empty()) fmt::print("cuda     no usable GPU\n");
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    fmt::print("cuda {:<3} {}\n", index, gpus[index]);
  }
}

}  // namespace

void add_info_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command =
      program.add_subcommand("info", "Show the version, devices and vector instruction set");
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  command->callback([json, &status] {
    print_info(json->count() > 0);
    status = ExitStatus::success;
  });
}

}  // namespace stiction::cli
