#include "graph/foreign.hpp"

#include "core/image.hpp"
#include "engine/file.hpp"
#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/sources.hpp"
#include "io/blocks/assembler.hpp"

namespace tilewave::detail {
namespace {

file_identity identity_of(const foreign_array& array) { return {~dev_t{0}, array.identity}; }

class foreign_reader final : public file_reader {
 public:
  foreign_reader(const foreign_array& array, std::function<void(const box&, std::byte*)> read)
      : identity_(identity_of(array)), folder_(array.folder), read_(std::move(read)) {
    header_.image = bare_image(array.type, array.lengths);
    header_.pattern = access::blocks;
    header_.block = array.chunk;
    header_.is_chunked = true;
    header_.thread_memory = 2 * array.chunk.count() * size_of(array.type);
  }

  [[nodiscard]] const header& describe() const override { return header_; }
  [[nodiscard]] file_identity identity() const override { return identity_; }
  [[nodiscard]] std::filesystem::path path() const override { return folder_; }
  void read(const box& region, std::byte* into) override { read_(region, into); }

 private:
  header header_;
  file_identity identity_;
  std::filesystem::path folder_;
  std::function<void(const box&, std::byte*)> read_;
};

class foreign_writer final : public block_assembler {
 public:
  foreign_writer(const foreign_array& array, std::function<void(const box&, const std::byte*)> write, io_limits limits)
      : block_assembler({.type = array.type}, {{array.lengths, array.chunk}}, 0, std::move(limits)),
        array_(array),
        write_(std::move(write)) {}

  void finish() override {}

 private:
  void take(std::size_t, const shape& index, std::span<std::byte> samples) override {
    const box part = box_of_block(index, array_.chunk, array_.lengths);
    if (part.extent == array_.chunk) return write_(part, samples.data());
    const i64 width = size_of(array_.type);
    byte_vector packed(to_size(part.count() * width));
    copy_box(samples.data(), dense_strides(array_.chunk, width), packed.data(), dense_strides(part.extent, width),
             part.extent, width);
    write_(part, packed.data());
  }

  foreign_array array_;
  std::function<void(const box&, const std::byte*)> write_;
};

class foreign_sink final : public encoder_sink {
 public:
  foreign_sink(const foreign_array& array, writer& encoder)
      : encoder_sink(array.type, array.lengths),
        plan_{.block = array.chunk,
              .is_chunked = true,
              .thread_memory = block_assembler::thread_memory(array.chunk, array.type)},
        encoder_(&encoder) {}

 private:
  [[nodiscard]] const output_plan& planned() const override { return plan_; }
  [[nodiscard]] writer& encoder() const override { return *encoder_; }

  output_plan plan_;
  writer* encoder_;
};

class foreign_target final : public output_target {
 public:
  foreign_target(const foreign_array& array, writer& encoder) : array_(array), sink_(array, encoder) {}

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
  return lazy(reader_vertex(std::make_shared<foreign_reader>(array, std::move(read))));
}

void write_foreign(const lazy& image, const foreign_array& array,
                   const std::function<void(const box&, const std::byte*)>& write, const executor& on) {
  context call(on);
  foreign_writer encoder(array, write, limits_for(call));
  foreign_target target(array, encoder);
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
