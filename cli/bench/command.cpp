#include <fmt/format.h>

#include <map>
#include <memory>
#include <new>
#include <string>

#include "bench/bench.hpp"
#include "cli/commands.hpp"
#include "cli/common/arguments.hpp"
#include "cli/common/json_line.hpp"
#include "cli/common/messages.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::cli {
namespace {

using Suite = void (*)(const bench::Options&);

const std::map<std::string, Suite>& suites() {
  static const std::map<std::string, Suite> by_name{{"assignment", bench::run_assignment},
                                                    {"bullet", bench::run_bullet},
                                                    {"cholesky", bench::run_cholesky},
                                                    {"dense", bench::run_dense},
                                                    {"fclib", bench::run_fclib},
                                                    {"loop", bench::run_loop},
                                                    {"lp", bench::run_lp},
                                                    {"robots", bench::run_robots},
                                                    {"sparse", bench::run_sparse},
                                                    {"tight", bench::run_tight}};
  return by_name;
}

struct Arguments {
  std::string suite;
  std::string device = "auto";
  bool json = false;
  bench::Options options;
};

void print_json(const bench::Row& row) {
  std::vector<JsonField> fields{{"case", row.name},       {"size", row.size},
                                {"method", row.method},   {"device", to_string(row.backend)},
                                {"seconds", row.seconds}, {"threads", std::int64_t{row.threads}}};
  for (const bench::Figure& figure : row.more) fields.push_back({figure.name, figure.value});
  fmt::print("{}\n", json_line(fields));
  flush_output();
}

void print_line(const bench::Row& row) {
  fmt::print("{:<17}{:>8}  {:<23} {:<7}{:>7}{:>14.2f}", row.name, row.size, row.method,
             to_string(row.backend), row.threads, row.seconds * 1e6);
  for (const bench::Figure& figure : row.more) fmt::print("  {} {:.5g}", figure.name, figure.value);
  fmt::print("\n");
  flush_output();
}

void run_suite(Arguments arguments) {
  bench::Options& options = arguments.options;
  if (arguments.suite != "loop" && options.duration) {
    throw InputError("--duration is for the loop suite");
  }
  if (arguments.suite != "loop" && arguments.suite != "tight" && !options.cases.empty()) {
    throw InputError("--cases is for the loop and tight suites");
  }
  if (arguments.device == "cpu") options.backend = Backend::cpu;
  if (arguments.device == "cuda") options.backend = Device::cuda().backend();
  options.report = arguments.json ? print_json : print_line;
  options.notice = print_message;
  if (!arguments.json) {
    fmt::print("{:<17}{:>8}  {:<23} {:<7}{:>7}{:>14}\n", "case", "size", "method", "device",
               "threads", "microseconds");
  }
  try {
    suites().at(arguments.suite)(options);
  } catch (const std::bad_alloc&) {
    throw InputError("too little memory for the next size; choose others with --sizes or --quick");
  }
}

}  // namespace

void add_bench_command(CLI::App& program, ExitStatus& status) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = program.add_subcommand(
      "bench", "Time the solvers beside their peers and the hardware's limits");
  command->add_option("suite", arguments->suite, "What to time")
      ->required()
      ->check(CLI::IsMember(suites()));
  command->add_flag("--quick", arguments->options.quick, "Fewer and smaller sizes");
  command->add_option("--sizes", arguments->options.sizes, "These sizes, separated by commas")
      ->delimiter(',')
      ->check(CLI::PositiveNumber);
  command->add_option("--device", arguments->device, "One back end, or all that there are")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  add_threads(*command, arguments->options.threads);
  command->add_option("--data", arguments->options.data,
                      "Problem files, for the suites that read any");
  command
      ->add_option("--cases", arguments->options.cases,
                   "For loop and tight: these scenes, separated by commas")
      ->delimiter(',');
  command->add_option("--duration", arguments->options.duration,
                      "For loop: the simulated seconds of each run");
  command->add_flag("--json", arguments->json, "Print one JSON object a line");
  command->callback([arguments, &status] {
    run_suite(*arguments);
    status = ExitStatus::success;
  });
}

}  // namespace stiction::cli
