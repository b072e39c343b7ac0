#pragma once

#include "formula/colours.hpp"
#include "formula/flooding.hpp"
#include "formula/numbering.hpp"
#include "formula/object_figures.hpp"
#include "formula/terrain.hpp"
#include "kernels/distance.hpp"
#include "kernels/each_voxel.hpp"

#define TW_FOR_EACH_VOXEL_FORMULA(USE) \
  USE(count_runs)                      \
  USE(look_up<u8>)                     \
  USE(look_up<u16>)                    \
  USE(look_up<u32>)                    \
  USE(look_up<u64>)                    \
  USE(find_object)                     \
  USE(root_of_square<u32>)             \
  USE(root_of_square<u64>)             \
  USE(level_of<u32>)                   \
  USE(level_of<u64>)                   \
  USE(first_steps<u32>)                \
  USE(first_steps<u64>)                \
  USE(source_direction<u32>)           \
  USE(source_direction<u64>)           \
  USE(find_tops<u32>)                  \
  USE(find_tops<u64>)                  \
  USE(find_shelves<u32>)               \
  USE(find_shelves<u64>)               \
  USE(pick_peaks)                      \
  USE(outline_length)                  \
  USE(shape_figure)                    \
  USE(value_figure)                    \
  USE(principal_variance)              \
  USE(label_colours<u32>)              \
  USE(label_colours<u64>)              \
  USE(slope_in_degrees<float>)         \
  USE(slope_in_degrees<double>)        \
  USE(shade_of_hill<float>)            \
  USE(shade_of_hill<double>)           \
  USE(mapped_colours<3>)               \
  USE(mapped_colours<4>)
