#include "support/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace stiction::testing {

std::string ProgramTest::program() const {
  const char* chosen = std::getenv("STICTION_PROGRAM");
  return std::filesystem::absolute(chosen != nullptr ? chosen : STICTION_BUILT_PROGRAM);
}

std::vector<Record> Finished::records() const {
  std::vector<Record> all;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    Record& record = all.emplace_back();
    for (const auto& [name, value] : nlohmann::json::parse(line).get<nlohmann::json::object_t>()) {
      record[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return all;
}

std::string Finished::field(const std::string& name) const {
  const std::vector<Record> all = records();
  if (all.size() != 1) throw std::runtime_error("expected one record: " + out + err);
  return all.front().at(name);
}

pid_t ProgramTest::start(const Arguments& arguments, const std::string& prelude) const {
  const std::string script =
      "cd \"$0\"; exec </dev/null >.stdout 2>.stderr\n" + prelude + "\nexec \"$@\"";
  Arguments words{"sh", "-c", script, path(""), program()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](auto& word) { return word.data(); });
  pid_t process = 0;
  if (posix_spawn(&process, "/bin/sh", nullptr, nullptr, argv.data(), environ) != 0) {
    throw std::runtime_error("cannot start a shell");
  }
  return process;
}

Finished ProgramTest::wait_for(pid_t process) const {
  int status = 0;
  if (!eventually([&] { return waitpid(process, &status, WNOHANG) == process; })) {
    ADD_FAILURE() << "the program did not end";
    kill(process, SIGKILL);
    waitpid(process, &status, 0);
  }
  Finished finished{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    contents_of(path(".stdout")), contents_of(path(".stderr"))};
  std::filesystem::remove(path(".stdout"));
  std::filesystem::remove(path(".stderr"));
  return finished;
}

Finished ProgramTest::solve(Arguments arguments, const std::string& prelude) const {
  arguments.insert(arguments.begin(), {"solve", "--json"});
  return run(arguments, prelude);
}

Arguments ProgramTest::endless_solve() const {
  return {"solve", "--json", "--tol=0", "--max-iterations=1e15", write("endless.dat", kSmallLcp)};
}

bool eventually(const std::function<bool()>& condition) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace stiction::testing
