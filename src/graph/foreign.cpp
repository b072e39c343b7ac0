#include "graph/foreign.hpp"

#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {
namespace {

class foreign_target final : public output_target {
 public:
  foreign_target(context& call, const foreign_array& array,
                 const std::function<void(const box&, const std::byte*)>& write)
      : array_(array), sink_(call, array, write) {}

  void check(const image_info& image) const {
    if (image.type == array_.type && image.shape == array_.lengths) return;
    fail("write: the array is {} {}, and the result {} {}. Cast the result, or make an array that fits.",
         to_string(array_.lengths), to_string(array_.type), to_string(image.shape), to_string(image.type));
  }

  const sink& open(context&, const vertex& image) override {
    check(image.image());
    return sink_;
  }

  [[nodiscard]] std::string_view label() const override { return "write"; }

 private:
  foreign_array array_;
  foreign_sink sink_;
};

/// An image's labels lie within it, and are no part of it.
bool reads(const vertex& source, const foreign_array& array) {
  const std::optional<std::filesystem::path> way = way_within(path_of(source), array.folder);
  const file_reader* const open = reader_of(source);
  return (way && *way->begin() != "labels") || (open != nullptr && open->identity() == identity_of(array));
}

}  // namespace

lazy read_foreign(const foreign_array& array, std::function<void(const box&, std::byte*)> read) {
  check_size(array.lengths, array.type);
  return lazy(reader_vertex(reader_for(array, std::move(read))));
}

void write_foreign(const lazy& image, const foreign_array& array,
                   const std::function<void(const box&, const std::byte*)>& write, const executor& on) {
  context call(on);
  foreign_target target(call, array, write);
  if (image.knows_shape()) target.check(image.info());
  graph work({{in_given_order(image.vertex()), &target}});
  for (const graph_place& each : work.places) {
    if (reads(*each.source, array))
      fail("write: the result is made from the array that it would overwrite. Write to another.");
  }
  run_passes(call, work);
  call.finish();
}

}  // namespace tilewave::detail
