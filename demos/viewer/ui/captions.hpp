#pragma once

#include "ui/session.hpp"

namespace stiction::viewer {

/// The text over the views: who solves each, verdicts, legends, keys and messages. It takes no
/// input. Call it within an ImGui frame.
void show_captions(const Session& session);

}  // namespace stiction::viewer
