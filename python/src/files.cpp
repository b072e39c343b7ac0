// Whole files, and what an image says of itself.

#include <array>

#include <tilewave/json.hpp>

#include "call.hpp"

namespace tilewave::python {
namespace {

nb::object read_file(call& current) {
  const std::filesystem::path path = current.path("path");
  const image_options options = read_file_options(current);
  return current.wrap(current.run([&](const executor& on) { return read(path, options, on); }));
}

nb::object write_file(call& current) {
  const std::filesystem::path path = current.path("path");
  const image_view input = current.image_input("image");
  const write_options options = read_write_options(current);
  return current.write([&](const executor& on) { write(input, path, options, on); });
}

/// From a list of dictionaries, whose "values" are an array or a list of bytes.
table read_table(call& current, nb::handle list) {
  std::vector<table_column> columns;
  for (const nb::handle each : list) {
    arguments column("write", each);
    const nb::handle values = column.require("values");
    if (!PyList_Check(values.ptr())) {
      columns.push_back({column.text("name"), current.borrowed_array(column, "values"), column.number("nodata")});
      continue;
    }
    std::vector<std::string> text;
    for (const nb::handle word : values) text.emplace_back(nb::cast<nb::bytes>(word).c_str(), nb::len(word));
    columns.push_back({column.text("name"), std::move(text)});
  }
  return table(std::move(columns));
}

nb::object write_files(call& current) {
  std::vector<file_contents> files;
  for (const nb::handle each : current.require("files")) {
    arguments file("write", each);
    const nb::handle contents = file.require("contents");
    if (is_lazy(contents)) {
      files.push_back({file.path("path"), current.lazy_input(contents).value});
    } else {
      files.push_back({file.path("path"), read_table(current, contents)});
    }
  }
  const write_options options = read_write_options(current);
  return current.write([&](const executor& on) { write(files, options, on); });
}

nb::object info_as_json(call& current) {
  const std::filesystem::path path = current.path("path");
  const image_options options = read_file_options(current);
  const file_info file = current.run([&](const executor& on) { return inspect(path, options, on); });
  return to_python(json::object(json::members_of(file)));
}

nb::object meaning(call& current) {
  const image_view input = current.image_input("image");
  image_info info = input.info();
  if (current.find("metadata")) info.metadata = read_metadata(current.find("metadata"));
  current.check_all_used();
  return describe(image_view(input.samples(), std::move(info)).info());
}

}  // namespace

image_options read_file_options(arguments& given) {
  image_options options = read_image_options(given);
  options.series = given.integer("series");
  options.level = given.integer("level");
  if (given.find("sequence"))
    options.sequence = "ztc"[given.choice("sequence", std::vector<std::string>{"z", "t", "c"})];
  return options;
}

write_options read_write_options(arguments& given) {
  const std::optional<std::int64_t> quality = given.integer("quality");
  if (quality && (*quality < 1 || *quality > 100))
    given.expect(PyExc_ValueError, "quality", "from 1 to 100", given.find("quality"));
  const std::optional<std::int64_t> version = given.integer("zarr_version");
  if (version && *version != 2 && *version != 3)
    given.expect(PyExc_ValueError, "zarr_version", "2 or 3", given.find("zarr_version"));
  return {given.text("format"),        quality ? std::optional(static_cast<int>(*quality)) : std::nullopt,
          given.text("compression"),   given.flag("overwrite"),
          given.flag("keep_location"), given.flag("pyramid"),
          given.integers("chunks"),    version ? std::optional(static_cast<int>(*version)) : std::nullopt};
}

std::span<const binding> file_bindings() {
  static constexpr auto all = std::to_array<binding>({{"read", read_file},
                                                      {"write", write_file},
                                                      {"write_files", write_files},
                                                      {"info", info_as_json},
                                                      {"describe", meaning}});
  return all;
}

}  // namespace tilewave::python
