#pragma once

// The vertices that have no input.

#include <filesystem>

#include <tilewave/file.hpp>
#include <tilewave/operand.hpp>

#include "graph/vertex.hpp"

namespace tilewave::detail {

class file_reader;

/// The caller's memory, which `owner` keeps alive if it is not null.
vertex_ptr memory_vertex(const image_view& image, std::shared_ptr<void> owner = nullptr);

/// That memory, with its axes in the vertex's order, if `source` is such a vertex.
const const_view* memory_of(const vertex& source);

/// Whether it is an operand that came as an array, with no names for its axes.
bool is_bare_array(const vertex& source);

/// A file, of which only the header has been read. It stays open, and must not outlive `call`.
vertex_ptr file_vertex(context& call, const std::filesystem::path& path, const image_options& options = {});

/// Likewise for an operand. A `.npy` names no axes, so it has those of a `.npy` input of its shape, or else its usual
/// ones in the order of the input file's.
vertex_ptr file_vertex_beside(context& call, const std::filesystem::path& path, const vertex& input);

/// The same file, which each call that reads it opens again.
vertex_ptr closed(const vertex& file);
void check_can_reopen(const std::filesystem::path& path);

/// For building a graph that is computed later. It needs no GPU, whatever the environment asks for.
const executor& header_executor();

/// The format that the content of such a vertex's file showed.
const std::string& format_of(const vertex& file);

/// All that its header says.
file_info info_of(const vertex& file);

/// The vertex of an operand that is neither a number nor a name. A file is opened again by each call that reads it.
vertex_ptr vertex_of(const operand& given);

/// Likewise, but a file is opened once, for `call`.
std::function<vertex_ptr(const operand&)> vertex_in(context& call);

/// Where the first inputs lead.
const vertex& first_source(const vertex& result);

/// An image that `source` reads, in any call.
vertex_ptr reader_vertex(const std::shared_ptr<file_reader>& source);

/// That of a file which is open, or else null.
const file_reader* reader_of(const vertex& source);

/// Empty for what is no file.
std::filesystem::path path_of(const vertex& source);

/// One of the inputs of `workers`, with the shape, the type and the meaning of `like`.
vertex_ptr cluster_vertex(std::shared_ptr<cluster> workers, i64 number, const vertex& like);
bool is_cluster_input(const vertex& source);

}  // namespace tilewave::detail
