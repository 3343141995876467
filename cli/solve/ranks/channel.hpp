#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stiction::cli {

enum class Subject : std::uint8_t {
  solve,    ///< From rank 0, with a file's index.
  outcome,  ///< The reply.
  stop,     ///< From rank 0: cut the solve short.
  leave,    ///< From rank 0: there is no more to do.
};

struct Message {
  int peer = 0;
  Subject subject{};
  std::string text{};
};

/// What the ranks need of MPI. A module implements it, so that a plain run loads none of MPI's
/// libraries. Only the thread that opened it may use it, and a failure ends all ranks.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  Channel(Channel&&) = delete;
  Channel& operator=(Channel&&) = delete;
  virtual ~Channel() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Every rank's text, in order. All ranks must call it.
  virtual std::vector<std::string> gather(const std::string& text) = 0;

  virtual void send(const Message& message) = 0;

  /// Does not wait, since MPI waits by spinning, on a core that a solver needs.
  virtual std::optional<Message> poll() = 0;
};

}  // namespace stiction::cli

/// The module's entry. The caller owns the channel.
extern "C" stiction::cli::Channel* stiction_open_channel();
