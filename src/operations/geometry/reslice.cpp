#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/plane.hpp"

namespace tilewave::detail {
namespace {

/// The axes of the input that become x, y and z.
std::string_view sources_of(const reslice_options& options) { return options.plane == side_plane::xz ? "xzy" : "yzx"; }

image_info infer_reslice(const inference& in, const reslice_options& options) {
  check_has_axis(in.check, in.image(), 'z');
  const std::string_view sources = sources_of(options);
  voxel_map map{};
  for (std::size_t i = 0; i < 3; ++i) map.at(4 * static_cast<std::size_t>(sources[i] - 'x') + i) = 1;
  const auto length = [&](std::size_t i) { return length_of(in.image(), sources[i]); };
  plane_of(in.check, in.image());
  return with_volume(in.image(), {length(0), length(1), length(2)}, map, in.notes);
}

const auto reslice_description =
    describe(reslice, step_family::geometry, "See a stack from the front or the side")
        .details("The rows of the new planes are the old planes. The spacing follows its axes.")
        .example("reslice xz")
        .parameter(&reslice_options::plane, positional({.name = "plane",
                                                        .help = "The axes that become the columns and the rows",
                                                        .words = {"xz", "yz"}}))
        .infer(infer_reslice)
        .lower([](const lowering& in, const reslice_options& options) {
          std::string order = in.info().axes;
          for (char& name : order)
            name = name >= 'x' ? sources_of(options)[static_cast<std::size_t>(name - 'x')] : name;
          return permuted(in.call, in.samples(), axis_positions(in.info().axes, order), "reslice");
        });

}  // namespace
}  // namespace tilewave::detail
