#include "io/picture/signature.hpp"

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/parse.hpp"
#include "io/png/chunks.hpp"

namespace tilewave {
namespace detail {
namespace {

using namespace std::string_view_literals;

struct signature {
  std::string_view format;
  std::string_view bytes;
  std::size_t offset = 0;
};

constexpr auto foreign_signatures = std::to_array<signature>({
    {"GIF", "GIF87a"},
    {"GIF", "GIF89a"},
    {"WebP", "WEBPVP8", 8},
    {"HEIF", "ftyphei", 4},
    {"HEIF", "ftyphev", 4},
    {"HEIF", "ftypmif1", 4},
    {"HEIF", "ftypmsf1", 4},
    {"AVIF", "ftypavi", 4},
    {"JPEG XL", "\xff\x0a"},
    {"JPEG XL", "JXL \r\n", 4},
    {"JPEG XR", "II\xbc"},
    {"JPEG 2000", "jP  \r\n", 4},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"Photoshop", "8BPS\0"sv},
    {"GIMP", "gimp xcf "},
    {"OpenEXR", "v/1\1"},
    {"Radiance", "#?RADIANCE"},
    {"Radiance", "#?RGBE"},
    {"QOI", "qoif\0"sv},
    {"DDS", "DDS |\0"sv},
    {"DICOM", "DICM", 128},
    {"FITS", "SIMPLE  =  "},
    {"NRRD", "NRRD000"},
    {"NIfTI", "n+1\0"sv, 344},
    {"Zeiss CZI", "ZISRAWFILE"},
    {"Nikon ND2", "\xda\xce\xbe\x0a"},
    {"Olympus OIR", "OLYMPUSRAWFORMAT"},
    {"Canon CR3", "ftypcrx ", 4},
    {"Fujifilm RAF", "FUJIFILMCCD-RAW"},
    {"Olympus ORF", "IIRO\b"},
    {"Panasonic RW2", "IIU\0"sv},
});

constexpr auto foreign_extensions = std::to_array<std::string_view>(
    {"bmp",  "dib", "gif",  "webp", "heic", "heif", "hif", "avif", "jxl", "jxr", "jp2", "j2k", "j2c",
     "jpf",  "jpx", "psd",  "psb",  "xcf",  "exr",  "tga", "ico",  "pcx", "qoi", "dds", "svg", "dcm",
     "fits", "fts", "nrrd", "nii",  "mrc",  "czi",  "nd2", "lif",  "lsm", "oib", "oir", "ims", "svs",
     "ndpi", "ecw", "sid",  "dng",  "cr2",  "cr3",  "nef", "arw",  "raf", "orf", "rw2"});

bool has_at(std::string_view start, std::size_t offset, std::string_view bytes) {
  return offset <= start.size() && start.substr(offset).starts_with(bytes);
}

/// "P1 was the first patient" has Netpbm's signature too, but no size after it.
bool is_prose(std::string_view start) {
  if (!start.starts_with('P')) return false;
  const std::string_view rest = trimmed(start.substr(2));
  return !rest.empty() && !is_digit(rest[0]) && rest[0] != '#' && !start.starts_with("P7\n");
}

}  // namespace

std::string_view foreign_format(std::string_view start) {
  // Two letters alone could start a text, but not with the high bytes of a header's length after them.
  if (start.starts_with("BM") && has_at(start, 15, "\0\0\0"sv)) return "BMP";
  if (start.starts_with("p\0\0\0"sv) && has_at(start, 8, "*")) return "Leica LIF";
  for (const signature& known : foreign_signatures) {
    if (has_at(start, known.offset, known.bytes)) return known.format;
  }
  return {};
}

const std::vector<std::string_view>& picture_extensions() {
  static const auto all = [] {
    std::vector<std::string_view> extensions;
    for (const format_description& format : formats())
      extensions.insert(extensions.end(), format.extensions.begin(), format.extensions.end());
    extensions.insert(extensions.end(), foreign_extensions.begin(), foreign_extensions.end());
    return extensions;
  }();
  return all;
}

bool has_further_picture(input_stream& stream) {
  constexpr std::array starts{"\xff\xd8\xff"sv, png_signature, "ftyp"sv};
  std::string window;
  for (byte_span piece = stream.peek(); !piece.empty(); piece = stream.peek()) {
    // A signature may lie across two pieces.
    window.erase(0, window.size() - std::min(window.size(), png_signature.size()));
    window += as_text(piece);
    stream.consume(piece.size());
    if (std::ranges::any_of(starts, [&](std::string_view start) { return window.find(start) != std::string::npos; }))
      return true;
  }
  return false;
}

}  // namespace detail

bool is_picture(const std::filesystem::path& path) {
  using namespace detail;
  if (is_store(path)) return true;
  std::filesystem::path name = lower_case(path.filename().native());
  if (name.extension() == ".gz") name = name.stem();
  if (name.has_extension() && std::ranges::count(picture_extensions(), name.extension().native().substr(1)) > 0)
    return true;
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  return naming_file("read", path.string(), [&] {
    input_file file(path, {});
    const std::string_view start = file.head(signature_bytes);
    return (format_with_signature(start) != nullptr && !is_prose(start)) || !foreign_format(start).empty();
  });
}

}  // namespace tilewave
