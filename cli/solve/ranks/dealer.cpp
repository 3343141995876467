#include "cli/solve/ranks/dealer.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include "cli/common/paths.hpp"
#include "cli/solve/outcome_json.hpp"

namespace stiction::cli {
namespace {

/// Files are dealt in order, so that their reports flow. But a long solve that starts last keeps
/// all other ranks waiting, so this many for each rank, at the end, go largest first.
constexpr std::size_t kFinalFilesPerRank = 16;

void sort_final_files(std::deque<std::size_t>& queue, const std::vector<std::string>& files,
                      std::size_t ranks) {
  std::multimap<std::uintmax_t, std::size_t, std::greater<>> by_size;
  const std::size_t first = queue.size() - std::min(queue.size(), kFinalFilesPerRank * ranks);
  for (std::size_t place = first; place < queue.size(); ++place) {
    std::error_code unreadable;  // Then it counts as the largest, and soon fails.
    by_size.emplace(std::filesystem::file_size(files[queue[place]], unreadable), queue[place]);
  }
  queue.resize(first);
  for (const auto& [size, index] : by_size) queue.push_back(index);
}

class Dealer {
 public:
  Dealer(const std::vector<std::string>& files, Channel& channel, Background& solver)
      : files_(&files), channel_(&channel), solver_(&solver), dealt_(channel.size()) {
    for (std::size_t index = 0; index < files.size(); ++index) {
      (is_stream(files[index]) ? streams_ : queue_).push_back(index);
    }
    sort_final_files(queue_, files, dealt_.size());
  }

  /// Keeps every rank at work until this file's outcome is known.
  Outcome outcome_of(std::size_t index) {
    for (deal(); !outcomes_.contains(index); deal()) collect();
    return std::move(outcomes_.extract(index).mapped());
  }

  void tell_others(Subject subject) {
    for (int rank = 1; rank < channel_->size(); ++rank) channel_->send({rank, subject});
  }

 private:
  void deal() {
    if (solver_->stopped()) return stop_all();
    for (int rank = 0; rank < channel_->size(); ++rank) {
      std::deque<std::size_t>& from = rank == 0 && !streams_.empty() ? streams_ : queue_;
      if (dealt_[rank] || from.empty()) continue;
      const std::size_t index = from.front();
      from.pop_front();
      dealt_[rank] = index;
      if (rank == 0) {
        solver_->start((*files_)[index]);
      } else {
        channel_->send({rank, Subject::solve, std::to_string(index)});
      }
    }
  }

  void collect() {
    if (std::optional<Outcome> own = solver_->wait()) accept(0, std::move(*own));
    while (const std::optional<Message> message = channel_->poll()) {
      accept(message->peer, decode_outcome(message->text));
      solver_->hurry();
    }
  }

  void accept(int rank, Outcome outcome) {
    const std::optional<std::size_t> dealt = std::exchange(dealt_[rank], std::nullopt);
    if (!dealt) throw std::logic_error("an answer came from a rank that had no file");
    const std::size_t index = *dealt;
    if (outcome.result.status == Status::interrupted) solver_->stop();
    outcome.file = (*files_)[index];  // A message holds only UTF-8.
    outcomes_.emplace(index, std::move(outcome));
  }

  void stop_all() {
    if (std::exchange(stopping_, true)) return;
    tell_others(Subject::stop);
    for (const auto* undealt : {&streams_, &queue_}) {
      for (const std::size_t index : *undealt) {
        outcomes_.emplace(index, left_unread((*files_)[index]));
      }
    }
  }

  const std::vector<std::string>* files_;
  Channel* channel_;
  Background* solver_;
  std::deque<std::size_t> queue_;
  std::deque<std::size_t> streams_;                ///< Such as /dev/stdin, which only rank 0 has.
  std::vector<std::optional<std::size_t>> dealt_;  ///< What each rank is solving.
  std::map<std::size_t, Outcome> outcomes_;        ///< Those that wait for their turn.
  bool stopping_ = false;
};

}  // namespace

void deal_files(const std::vector<std::string>& files, Channel& channel, Background& solver,
                Report& report) {
  Dealer dealer(files, channel, solver);
  for (std::size_t index = 0; index < files.size(); ++index) report.add(dealer.outcome_of(index));
  dealer.tell_others(Subject::leave);
}

void solve_dealt_files(const std::vector<std::string>& files, Channel& channel,
                       Background& solver) {
  while (true) {
    if (const std::optional<Outcome> outcome = solver.wait()) {
      channel.send({0, Subject::outcome, encode_outcome(*outcome)});
    }
    const std::optional<Message> message = channel.poll();
    if (!message) continue;
    if (message->subject == Subject::leave) return;
    if (message->subject == Subject::stop) solver.stop();
    if (message->subject == Subject::solve) solver.start(files.at(std::stoul(message->text)));
  }
}

}  // namespace stiction::cli
