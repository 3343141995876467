#include <mpi.h>

#include <exception>
#include <numeric>

#include "cli/solve/ranks/channel.hpp"

namespace stiction::cli {
namespace {

class MpiChannel final : public Channel {
 public:
  MpiChannel() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  /// A rank that fails must not wait here for the others, which wait for it.
  ~MpiChannel() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  std::vector<std::string> gather(const std::string& text) override {
    const int length = static_cast<int>(text.size());
    std::vector<int> lengths(size_);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size_ + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string joined(starts.back(), '\0');
    MPI_Allgatherv(text.data(), length, MPI_BYTE, joined.data(), lengths.data(), starts.data(),
                   MPI_BYTE, MPI_COMM_WORLD);

    std::vector<std::string> texts(size_);
    for (int rank = 0; rank < size_; ++rank) {
      texts[rank] = joined.substr(starts[rank], lengths[rank]);
    }
    return texts;
  }

  void send(const Message& message) override {
    MPI_Send(message.text.data(), static_cast<int>(message.text.size()), MPI_BYTE, message.peer,
             static_cast<int>(message.subject), MPI_COMM_WORLD);
  }

  std::optional<Message> poll() override {
    int arrived = 0;
    MPI_Status status;
    // A probe that finds nothing takes in what has come, for the next to find.
    for (int probes = 0; probes < 2 && arrived == 0; ++probes) {
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
    }
    if (arrived == 0) return std::nullopt;

    int length = 0;
    MPI_Get_count(&status, MPI_BYTE, &length);
    Message message{status.MPI_SOURCE, static_cast<Subject>(status.MPI_TAG),
                    std::string(length, '\0')};
    MPI_Recv(message.text.data(), length, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

 private:
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace
}  // namespace stiction::cli

stiction::cli::Channel* stiction_open_channel() { return new stiction::cli::MpiChannel(); }
