#pragma once

#include "io/runs/runs.hpp"

namespace tilewave::detail {

file_format tiff_format();
file_format cog_format();

std::unique_ptr<reader> read_tiff(input_file& file);
output_plan plan_tiff(const output_request& request);
std::unique_ptr<writer> write_tiff(const output_request& request, output_file& file);

}  // namespace tilewave::detail
