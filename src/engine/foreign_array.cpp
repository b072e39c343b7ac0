#include "engine/foreign_array.hpp"

#include "core/image.hpp"
#include "io/blocks/assembler.hpp"

namespace tilewave::detail {
namespace {

class foreign_reader final : public file_reader {
 public:
  foreign_reader(const foreign_array& array, std::function<void(const box&, std::byte*)> read)
      : identity_(identity_of(array)), folder_(array.folder), read_(std::move(read)) {
    header_.image = array.meaning.value_or(bare_image(array.type, array.lengths));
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

}  // namespace

file_identity identity_of(const foreign_array& array) { return {~dev_t{0}, array.identity}; }

std::shared_ptr<file_reader> reader_for(const foreign_array& array, std::function<void(const box&, std::byte*)> read) {
  return std::make_shared<foreign_reader>(array, std::move(read));
}

foreign_sink::foreign_sink(context& call, const foreign_array& array,
                           std::function<void(const box&, const std::byte*)> write)
    : encoder_sink(array.type, array.lengths),
      plan_{.block = array.chunk,
            .is_chunked = true,
            .thread_memory = block_assembler::thread_memory(array.chunk, array.type)},
      encoder_(std::make_unique<foreign_writer>(array, std::move(write), limits_for(call))) {}

}  // namespace tilewave::detail
