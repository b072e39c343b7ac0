#pragma once

#include <vector>

#include "steps/step.hpp"

namespace tilewave::detail {

// Each file of steps describes its own, and registry.cpp lists the files.

std::vector<step_entry> stretch_steps();

}  // namespace tilewave::detail
