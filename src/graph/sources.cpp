#include "graph/sources.hpp"

#include <sys/stat.h>

#include "core/image.hpp"
#include "engine/cluster.hpp"
#include "engine/file.hpp"
#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"

namespace tilewave::detail {
namespace {

struct in_memory {
  const_view samples;
  std::shared_ptr<void> owner;
  bool is_bare = false;
};

/// What changes when a file is written or replaced.
using file_stamp = std::array<i64, 4>;

file_stamp stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {static_cast<i64>(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

struct in_file {
  std::filesystem::path path;
  std::shared_ptr<file_reader> reader;  ///< Null if each call opens its own.
  std::string format{};
  image_options options{};
  file_stamp stamp{};
};

std::shared_ptr<file_reader> open_input(context& call, const std::filesystem::path& path,
                                        const image_options& options = {}) {
  std::shared_ptr<file_reader> source = open_reader(path, limits_for(call), options);
  call.inputs().add(source);
  for (const std::string& text : source->describe().notes) call.note(text);
  return source;
}

node_ptr read_file(const lowering& in, const in_file& file) {
  const image_info given = as_given(in.self);
  if (file.reader) in.call.inputs().add(file.reader);
  const node_ptr samples = file_node(in.call, file.reader ? file.reader : open_input(in.call, file.path, file.options));
  if (!file.reader &&
      (stamp_of(file.path) != file.stamp || samples->type() != given.type || samples->lengths() != given.shape))
    fail<file_error>("{} has changed since it was opened. Open it again.", file.path.string());
  return permuted(in.call, samples, axis_positions(given.axes, in.result().axes));
}

const auto memory_source = describe_part<in_memory>("array").lower(
    [](const lowering&, const in_memory& memory) { return memory_node(memory.samples); });

const auto file_source = describe_part<in_file>("file").lower(read_file);

struct in_blocks {
  std::shared_ptr<cluster> workers;
  i64 number = 0;
  bool is_bare = false;
};

const auto blocks_source = describe_part<in_blocks>("blocks").lower([](const lowering& in, const in_blocks& blocks) {
  in.call.join(blocks.workers.get());
  const image_info given = as_given(in.self);
  return permuted(in.call, blocks.workers->source(blocks.number, given.type, given.shape),
                  axis_positions(given.axes, in.result().axes));
});

bool is_in_usual_order(std::string_view axes) {
  return std::ranges::is_sorted(axes, {}, [](char axis) { return usual_order.find(axis); });
}

template <class Source>
vertex_ptr source_vertex(const described<Source>& kind, Source source, const image_info& given) {
  const auto made = std::make_shared<vertex>();
  made->what = &kind.get();
  made->options = std::make_shared<const Source>(std::move(source));
  made->info = given;
  if (is_in_usual_order(given.axes)) return made;
  made->info = with_order(given, usual_order);
  made->given_order = given.axes;
  return made;
}

}  // namespace

vertex_ptr memory_vertex(const image_view& image, std::shared_ptr<void> owner) {
  const std::string& axes = image.info().axes;
  const_view turned = image.samples();
  if (!is_in_usual_order(axes)) turned = turned.permuted(axis_positions(axes, axes_in_order(axes, usual_order)));
  return source_vertex(memory_source, {turned, std::move(owner)}, image.info());
}

const const_view* memory_of(const vertex& source) {
  return source.what == &memory_source.get() ? &static_cast<const in_memory*>(source.options.get())->samples : nullptr;
}

vertex_ptr cluster_vertex(std::shared_ptr<cluster> workers, i64 number, const vertex& like) {
  return source_vertex(blocks_source, {std::move(workers), number, is_bare_array(like)}, as_given(like));
}

bool is_cluster_input(const vertex& source) { return source.what == &blocks_source.get(); }

bool is_bare_array(const vertex& source) {
  if (is_cluster_input(source)) return static_cast<const in_blocks*>(source.options.get())->is_bare;
  return memory_of(source) != nullptr && static_cast<const in_memory*>(source.options.get())->is_bare;
}

vertex_ptr file_vertex_beside(context& call, const std::filesystem::path& path, const vertex& input) {
  const std::shared_ptr<file_reader> source = open_input(call, path);
  image_info image = source->describe().image;
  if (source->describe().format == "npy" && input.what == &file_source.get()) {
    const image_info given = as_given(input);
    const std::string axes = image.shape == given.shape && format_of(input) == "npy"
                                 ? given.axes
                                 : axes_in_order(image.axes, input.given_order);
    if (axes.size() == image.axes.size()) image = overridden(image, {.axes = axes});
  }
  return source_vertex(file_source, {path, source, source->describe().format}, image);
}

vertex_ptr file_vertex(context& call, const std::filesystem::path& path, const image_options& options) {
  const std::shared_ptr<file_reader> source = open_input(call, path, options);
  try {
    return source_vertex(file_source, {path, source, source->describe().format, options},
                         overridden(source->describe().image, options));
  } catch (const invalid_argument& problem) {
    fail("{}: {}", path.string(), problem.what());
  }
}

vertex_ptr reader_vertex(const std::shared_ptr<file_reader>& source) {
  const reader::header& header = source->describe();
  return source_vertex(file_source, {source->path(), source, header.format}, header.image);
}

const file_reader* reader_of(const vertex& source) {
  return source.what == &file_source.get() ? static_cast<const in_file*>(source.options.get())->reader.get() : nullptr;
}

std::filesystem::path path_of(const vertex& source) {
  return source.what == &file_source.get() ? static_cast<const in_file*>(source.options.get())->path : "";
}

void check_can_reopen(const std::filesystem::path& path) {
  if (std::error_code ignored; path == "-" || std::filesystem::is_other(path, ignored))
    fail("{} can be read only once, so it cannot be a lazy image. Read it, or use a pipeline.",
         path == "-" ? "standard input" : path.string());
}

vertex_ptr closed(const vertex& file) {
  in_file source = *static_cast<const in_file*>(file.options.get());
  source.path = std::filesystem::absolute(source.path);
  source.reader = nullptr;
  source.stamp = stamp_of(source.path);
  const auto made = std::make_shared<vertex>(file);
  made->options = std::make_shared<const in_file>(std::move(source));
  return made;
}

const executor& header_executor() {
  static const executor on({.device = "cpu"});
  return on;
}

const std::string& format_of(const vertex& file) { return static_cast<const in_file*>(file.options.get())->format; }

file_info info_of(const vertex& file) {
  const reader::header& header = static_cast<const in_file*>(file.options.get())->reader->describe();
  return {header.format, as_given(file), header.series, header.levels};
}

vertex_ptr vertex_of(const operand& given) {
  const operand::choice& value = given.value();
  if (const auto* result = std::get_if<lazy>(&value)) return result->vertex();
  if (const auto* image = std::get_if<image_view>(&value)) return memory_vertex(*image, given.owner());
  if (const auto* bare = std::get_if<const_view>(&value))
    return source_vertex(memory_source, {*bare, given.owner(), true}, bare_image(bare->type(), bare->shape()));
  if (const auto* name = std::get_if<named>(&value)) fail("only a pipeline knows the name \"{}\".", name->name);
  return open(std::get<std::filesystem::path>(value)).vertex();
}

std::function<vertex_ptr(const operand&)> vertex_in(context& call) {
  return [&call](const operand& given) {
    const auto* const path = std::get_if<std::filesystem::path>(&given.value());
    return path != nullptr ? file_vertex(call, *path) : vertex_of(given);
  };
}

const vertex& first_source(const vertex& result) {
  const vertex* earliest = &result;
  while (!earliest->inputs.empty()) earliest = earliest->inputs[0].get();
  return *earliest;
}

}  // namespace tilewave::detail
