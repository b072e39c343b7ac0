#include "io/zarr/array.hpp"

#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "core/scalar.hpp"
#include "core/text.hpp"
#include "io/picture/picture.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_chunks = i64{1} << 32;
constexpr i64 most_in_a_shard = i64{1} << 22;
constexpr bool is_little_endian = std::endian::native == std::endian::little;

struct type_name {
  dtype type;
  std::string_view in_3;
  std::string_view in_2;  ///< After the mark of the byte order.
};

constexpr auto type_names = std::to_array<type_name>({{dtype::boolean, "bool", "b1"},
                                                      {dtype::u8, "uint8", "u1"},
                                                      {dtype::i8, "int8", "i1"},
                                                      {dtype::u16, "uint16", "u2"},
                                                      {dtype::i16, "int16", "i2"},
                                                      {dtype::u32, "uint32", "u4"},
                                                      {dtype::i32, "int32", "i4"},
                                                      {dtype::u64, "uint64", "u8"},
                                                      {dtype::i64, "int64", "i8"},
                                                      {dtype::f16, "float16", "f2"},
                                                      {dtype::f32, "float32", "f4"},
                                                      {dtype::f64, "float64", "f8"},
                                                      {dtype::bf16, "bfloat16", "bfloat16"}});

constexpr std::array<std::string_view, 5> compressor_names{"", "zstd", "gzip", "zlib", "blosc"};

/// An extension is its name alone, or an object with that and a configuration.
std::string name_of(const document& extension) {
  return text_of(extension.is_string() ? extension : member(extension, "name"));
}

const document& setting(const document& extension, std::string_view name) {
  return member(member(extension, "configuration"), name);
}

[[noreturn]] void refuse_unknown(std::string_view kind, const std::string& name) {
  refuse("its {} \"{}\" is not supported. Read it with zarr-python, and give that array to tw.lazy.", kind,
         excerpt(name));
}

shape lengths_in(const document& list, const char* name, i64 least, std::optional<int> rank = {}) {
  if (list.is_array() && std::ssize(list) > max_rank)
    refuse("it has {} axes, and {} is the most.", list.size(), max_rank);
  const auto fits = [&](const document& length) {
    return length.is_number_unsigned() && length.get<u64>() <= u64{max_array_bytes} && length.get<i64>() >= least;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), fits) || (rank && std::ssize(list) != *rank))
    refuse_damaged(fmt::format("its {} is not a whole number from {} to 2^44 for each axis", name, least));
  shape lengths;
  for (const document& length : list) lengths.push_back(length.get<i64>());
  return lengths;
}

double count_of(const shape& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), 1.0, std::multiplies());
}

dtype type_called(const std::string& name, std::string_view type_name::* version) {
  const auto* const found = std::ranges::find(type_names, name, version);
  if (found == type_names.end()) refuse("its samples have the type \"{}\", which is not supported.", excerpt(name));
  return found->type;
}

u64 fill_in(const document& value, dtype type) {
  if (value.is_null()) return 0;
  if (value.is_boolean()) return cast_to_bits(value.get<bool>() ? 1 : 0, type);
  const std::string text = text_of(value);
  if (u64 bits = 0; is_float(type) && text.starts_with("0x") && std::ssize(text) == 2 + 2 * size_of(type)) {
    if (std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16).ptr == text.data() + text.size())
      return bits;
  }
  std::optional<scalar> number;
  if (value.is_number()) number = parse_scalar(value.dump());
  if (text == "NaN") number = std::nan("");
  if (text == "Infinity" || text == "-Infinity") number = text == "Infinity" ? HUGE_VAL : -HUGE_VAL;
  if (!number || (!is_float(type) && !as_element(*number, type)))
    refuse_damaged(fmt::format("its fill value is not one of {}", to_string(type)));
  return cast_to_bits(*number, type);
}

void add_compressor(std::string name, byte_codecs& codecs) {
  if (name.starts_with("numcodecs.")) name.erase(0, name.find('.') + 1);
  const auto* const found = std::ranges::find(compressor_names, name);
  if (name.empty() || found == compressor_names.end()) refuse_unknown("codec", name);
  if (codecs.compressor != zarr_compressor::none) refuse_unknown("second compressor", name);
  codecs.compressor = static_cast<zarr_compressor>(found - compressor_names.begin());
  codecs.sums_before = std::exchange(codecs.sums_after, 0);
}

void transpose(const document& given, shape& order) {
  if (given == "C") return;
  const int rank = order.rank();
  const shape permutation = given == "F" ? order : lengths_in(given, "transposition", 0, rank);
  if (!std::ranges::is_permutation(permutation, order)) refuse_damaged("its transposition repeats an axis");
  const shape before = order;
  for (int axis = 0; axis < rank; ++axis)
    order[axis] = before[given == "F" ? rank - 1 - axis : static_cast<int>(permutation[axis])];
}

void read_codecs(const document& list, zarr_array& array);

void read_shards(const document& codec, zarr_array& array) {
  const shape inner = lengths_in(setting(codec, "chunk_shape"), "shape of a shard's chunks", 1, array.chunk.rank());
  zarr_shards shards{array.chunk, array.order};
  for (int place = 0; const i64 each : array.order) {
    const auto axis = static_cast<int>(each);
    array.chunk[axis] = inner[place++];
    if (shards.chunks[axis] % array.chunk[axis] != 0) refuse_damaged("its shards are not made of whole chunks");
    shards.chunks[axis] /= array.chunk[axis];
  }
  if (count_of(shards.chunks) > most_in_a_shard) refuse("its shards are past the limit of 2^22 chunks.");
  zarr_array index{.shards = shards};
  read_codecs(setting(codec, "index_codecs"), index);
  if (index.codecs.compressor != zarr_compressor::none) refuse_damaged("the index of its shards is compressed");
  shards.index_codecs = index.codecs;
  shards.has_index_first = setting(codec, "index_location") == "start";
  array.shards = shards;
  read_codecs(setting(codec, "codecs"), array);
}

void read_codecs(const document& list, zarr_array& array) {
  if (!list.is_array() || list.size() > 16) refuse_damaged("it has no list of up to 16 codecs");
  bool has_bytes = false;
  for (const document& codec : list) {
    const std::string name = name_of(codec);
    if (name == "transpose" && !has_bytes) {
      transpose(setting(codec, "order"), array.order);
    } else if ((name == "bytes" || name == "endian") && !std::exchange(has_bytes, true)) {
      array.codecs.is_swapped = setting(codec, "endian") == (is_little_endian ? "big" : "little");
    } else if (name == "sharding_indexed" && !std::exchange(has_bytes, true)) {
      if (array.shards) refuse_unknown("shard's codec", name);
      if (&codec != &list.back()) refuse_unknown("codec of whole shards", name_of(list.back()));
      read_shards(codec, array);
    } else if (name == "crc32c") {
      ++array.codecs.sums_after;
    } else {
      add_compressor(name, array.codecs);
    }
  }
}

char separator_in(const document& given, char usual) {
  if (!given.is_null() && given != "/" && given != ".") refuse_damaged("its separator is neither / nor a point");
  return given.is_null() ? usual : text_of(given)[0];
}

void read_version_3(const document& own, zarr_array& array) {
  array.type = type_called(name_of(member(own, "data_type")), &type_name::in_3);
  const document& grid = member(own, "chunk_grid");
  if (name_of(grid) != "regular") refuse_unknown("grid", name_of(grid));
  array.chunk = lengths_in(setting(grid, "chunk_shape"), "chunk shape", 1, array.lengths.rank());
  const document& keys = member(own, "chunk_key_encoding");
  array.has_key_prefix = name_of(keys) == "default";
  if (!array.has_key_prefix && name_of(keys) != "v2") refuse_unknown("encoding of keys", name_of(keys));
  array.separator = separator_in(setting(keys, "separator"), array.has_key_prefix ? '/' : '.');
  if (const document& others = member(own, "storage_transformers"); others.is_array() && !others.empty())
    refuse_unknown("storage transformer", name_of(others[0]));
  constexpr std::array known{"chunk_grid", "chunk_key_encoding", "attributes", "data_type", "fill_value"};
  for (const auto& field : own.items()) {
    if (field.value().is_object() && std::ranges::count(known, field.key()) == 0 &&
        member(field.value(), "must_understand") != false)
      refuse_unknown("extension", field.key());
  }
  read_codecs(member(own, "codecs"), array);
}

void read_version_2(const document& own, zarr_array& array) {
  const std::string type = text_of(member(own, "dtype"));
  const bool has_order = type.find_first_of("<>|") == 0;
  array.type = type_called(type.substr(has_order ? 1 : 0), &type_name::in_2);
  array.codecs.is_swapped = type.starts_with(is_little_endian ? '>' : '<');
  array.chunk = lengths_in(member(own, "chunks"), "chunk shape", 1, array.lengths.rank());
  array.has_key_prefix = false;
  array.separator = separator_in(member(own, "dimension_separator"), '.');
  transpose(member(own, "order"), array.order);
  if (const document& filters = member(own, "filters"); filters.is_array() && !filters.empty())
    refuse_unknown("filter", text_of(member(filters[0], "id")));
  if (const document& compressor = member(own, "compressor"); !compressor.is_null())
    add_compressor(text_of(member(compressor, "id")), array.codecs);
}

document fill_value(const zarr_array& array) {
  if (!array.has_fill) return nullptr;
  if (array.type == dtype::boolean) return array.fill != 0;
  const scalar value = load_scalar(array.type, &array.fill);
  if (value != value) return "NaN";
  if (std::isinf(value.as<double>())) return value > 0 ? "Infinity" : "-Infinity";
  return value.is_integer() ? document::parse(to_string(value)) : document(value.as<double>());
}

document extension(std::string_view name, document configuration) {
  return {{"name", name}, {"configuration", std::move(configuration)}};
}

document compressor_settings(const zarr_array& array, int version) {
  if (array.codecs.compressor == zarr_compressor::gzip) return {{"level", 5}};
  if (array.codecs.compressor == zarr_compressor::zstd)
    return version == 2 ? document{{"level", zarr_zstd_level}}
                        : document{{"level", zarr_zstd_level}, {"checksum", true}};
  document blosc{{"cname", "zstd"}, {"clevel", zarr_zstd_level}, {"blocksize", 0}, {"shuffle", 1}};
  if (version == 3) blosc.update({{"shuffle", "shuffle"}, {"typesize", size_of(array.type)}});
  return blosc;
}

document as_list(const shape& lengths) { return std::vector(lengths.begin(), lengths.end()); }

}  // namespace

std::string zarr_array::key_of(const shape& index) const {
  const std::string numbers = fmt::to_string(fmt::join(index, std::string_view(&separator, 1)));
  if (index.rank() == 0) return has_key_prefix ? "c" : "0";
  return has_key_prefix ? fmt::format("c{}{}", separator, numbers) : numbers;
}

const document& names_of_axes(const zarr_node& node) {
  return node.version == 3 ? member(node.own, "dimension_names") : member(node.attributes, "_ARRAY_DIMENSIONS");
}

zarr_array parse_array(const zarr_node& node) {
  zarr_array array{.lengths = lengths_in(member(node.own, "shape"), "shape", 0)};
  for (int axis = 0; axis < array.lengths.rank(); ++axis) array.order.push_back(axis);
  (node.version == 3 ? read_version_3 : read_version_2)(node.own, array);
  check_claim(array.lengths, array.type);
  if (count_of(array.chunk) * static_cast<double>(size_of(array.type)) > zarr_array::most_chunk_bytes)
    refuse("its chunks of {} are past the limit of 1 GiB.", to_string(array.chunk));
  if (count_of(count_blocks(array.lengths, array.chunk)) > most_chunks) refuse("it is past the limit of 2^32 chunks.");
  array.fill = fill_in(member(node.own, "fill_value"), array.type);
  array.has_fill = !member(node.own, "fill_value").is_null();
  const document& names = names_of_axes(node);
  if (names.is_array() && std::ssize(names) == array.lengths.rank())
    std::transform(names.begin(), names.end(), std::back_inserter(array.axis_names), text_of);
  return array;
}

document format_array(const zarr_array& array, int version) {
  const type_name& type = *std::ranges::find(type_names, array.type, &type_name::type);
  const std::string_view compressor = compressor_names.at(static_cast<std::size_t>(array.codecs.compressor));
  document own{{"zarr_format", version}, {"shape", as_list(array.lengths)}, {"fill_value", fill_value(array)}};
  if (version == 2) {
    const char order = size_of(array.type) == 1 ? '|' : is_little_endian ? '<' : '>';
    own.update({{"dtype", order + std::string(type.in_2)},
                {"chunks", as_list(array.chunk)},
                {"order", "C"},
                {"filters", nullptr},
                {"compressor", nullptr},
                {"dimension_separator", "/"}});
    if (!compressor.empty()) (own["compressor"] = compressor_settings(array, version))["id"] = compressor;
    return own;
  }
  const document bytes = extension("bytes", {{"endian", is_little_endian ? "little" : "big"}});
  document codecs = document::array({bytes});
  if (!compressor.empty()) codecs.push_back(extension(compressor, compressor_settings(array, version)));
  shape file = array.chunk;
  if (array.shards) {
    for (int axis = 0; axis < file.rank(); ++axis) file[axis] *= array.shards->chunks[axis];
    codecs = document::array({extension("sharding_indexed", {{"chunk_shape", as_list(array.chunk)},
                                                             {"codecs", codecs},
                                                             {"index_codecs", {bytes, {{"name", "crc32c"}}}},
                                                             {"index_location", "end"}})});
  }
  own.update({{"node_type", "array"},
              {"data_type", type.in_3},
              {"codecs", codecs},
              {"chunk_grid", extension("regular", {{"chunk_shape", as_list(file)}})},
              {"chunk_key_encoding", extension("default", {{"separator", "/"}})},
              {"dimension_names", array.axis_names}});
  return own;
}

}  // namespace tilewave::detail
