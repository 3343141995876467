#pragma once

#include "frontend/exit_status.hpp"

namespace stiction::cli {

// Nearly every function of a command returns one, and an outcome overloads the other.
using frontend::exit_status_of;
using frontend::ExitStatus;

}  // namespace stiction::cli
