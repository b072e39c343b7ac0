#pragma once

#include <vector>

#include "steps/step.hpp"

namespace tilewave::detail {

// Each file of steps describes its own, and registry.cpp lists the files.

std::vector<step_entry> stretch_steps();
std::vector<step_entry> tone_steps();
std::vector<step_entry> light_steps();
std::vector<step_entry> cast_steps();
std::vector<step_entry> formula_steps();
std::vector<step_entry> project_steps();
std::vector<step_entry> transpose_steps();
std::vector<step_entry> array_steps();
std::vector<step_entry> warp_steps();
std::vector<step_entry> resize_steps();
std::vector<step_entry> crop_steps();
std::vector<step_entry> filter_steps();

}  // namespace tilewave::detail
