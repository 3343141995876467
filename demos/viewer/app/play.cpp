#include "app/play.hpp"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "app/window.hpp"
#include "stage/backstage.hpp"
#include "stiction/lcp/io.hpp"
#include "ui/screen.hpp"
#include "ui/theme.hpp"

namespace stiction::viewer {
namespace {

// Not every driver waits for the monitor.
constexpr std::chrono::microseconds kShortestFrame(6000);
constexpr double kPausedFrameSeconds = 0.05;
// After a longer hitch, the lost time is not made up.
constexpr double kMostOwedSteps = 6;

/// Keeps simulated time in step with real time, and measures how well that goes.
class Metronome {
 public:
  int steps_due(double step_seconds, bool paused) {
    const double now = glfwGetTime();
    owed_ = std::min(owed_ + (now - std::exchange(asked_at_, now)) / step_seconds, kMostOwedSteps);
    const int steps = static_cast<int>(std::lround(owed_));
    owed_ -= steps;
    return paused ? 0 : steps;
  }

  void measure(Session& session) {
    const double now = glfwGetTime();
    const std::int64_t steps = session.snapshot.steps;
    const bool broken = session.paused || steps < steps_;
    if (!broken && now < measured_at_ + 1) return;
    const double simulated =
        static_cast<double>(steps - steps_) * session.snapshot.options.step_seconds;
    session.speed = broken ? 1 : static_cast<float>(simulated / (now - measured_at_));
    steps_ = steps;
    measured_at_ = now;
  }

 private:
  double owed_ = 0;
  double asked_at_ = glfwGetTime();
  double measured_at_ = asked_at_;
  std::int64_t steps_ = 0;
};

Text title_of(const Session& session) {
  const Snapshot& snapshot = session.snapshot;
  const Text holding(", holding body {}", snapshot.held.value_or(0));
  return Text("stiction-viewer: {}{}{}", snapshot.options.scene, session.paused ? ", paused" : "",
              snapshot.held ? holding.c_str() : "");
}

/// Under the first number that is free.
std::filesystem::path save_picture(const std::filesystem::path& folder, const Picture& picture,
                                   std::string poses) {
  prepare_folder(folder);
  for (int number = 1;; ++number) {
    const std::filesystem::path png = folder / fmt::format("stiction-{:03}.png", number);
    const auto csv = std::filesystem::path(png).replace_extension(".csv");
    if (std::filesystem::exists(png) || std::filesystem::exists(csv)) continue;
    if (!poses.empty()) io::write_text(csv, [&poses] { return std::exchange(poses, {}); });
    write_png(png, picture);
    return png;
  }
}

class Player {
 public:
  explicit Player(const Launch& launch)
      : folder_(launch.out.empty() ? "." : launch.out),
        stage_(launch.options, Stage::Pace::live),
        session_(begin_session(launch, stage_)),
        window_(launch.size, input_, session_),
        screen_(launch.samples.value_or(renders_in_software() ? 1 : Canvas::kGoodSamples),
                window_.scale(), window_.density()) {
    ImGui_ImplGlfw_InitForOpenGL(window_.handle(), /*install_callbacks=*/true);
  }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { ImGui_ImplGlfw_Shutdown(); }

  void run() {
    while (glfwWindowShouldClose(window_.handle()) == GLFW_FALSE && !input_.wants_to_quit()) {
      const auto start = std::chrono::steady_clock::now();
      trade_with_stage();
      ImGui_ImplGlfw_NewFrame();
      screen_.draw(session_, window_.size(), window_.pixels());
      screen_.canvas().copy_to_window();
      glfwSwapBuffers(window_.handle());
      save_if_asked();
      update_title();
      std::this_thread::sleep_until(start + kShortestFrame);
      session_.paused ? glfwWaitEventsTimeout(kPausedFrameSeconds) : glfwPollEvents();
    }
  }

 private:
  void trade_with_stage() {
    if (backstage_.collect(session_.snapshot)) {
      session_.adopt_snapshot();
      if (session_.snapshot.missed) input_.miss();
      metronome_.measure(session_);
    }
    if (!backstage_.idle()) return;
    Orders& orders = session_.orders;
    orders.events.steps += metronome_.steps_due(orders.options.step_seconds, session_.paused);
    backstage_.submit(orders);
    orders.events = {};
  }

  void save_if_asked() {
    std::optional<std::string> poses = std::exchange(session_.snapshot.poses, std::nullopt);
    if (!poses) return;
    try {
      const auto path = save_picture(folder_, screen_.canvas().read(), std::move(*poses));
      session_.tell("Saved " + path.string(), /*is_error=*/false);
    } catch (const std::runtime_error& error) {
      session_.tell(error.what(), /*is_error=*/true);
    }
  }

  void update_title() {
    const Text title = title_of(session_);
    if (std::strcmp(title.c_str(), title_.c_str()) == 0) return;
    title_ = title;
    glfwSetWindowTitle(window_.handle(), title.c_str());
  }

  std::filesystem::path folder_;
  Stage stage_;
  Session session_;
  Input input_{session_};
  Window window_;
  Screen screen_;
  Text title_{""};
  Metronome metronome_;
  Backstage backstage_{stage_};
};

}  // namespace

void play(const Launch& launch) { Player(launch).run(); }

}  // namespace stiction::viewer
