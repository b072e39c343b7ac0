#include "io/tiff/libtiff.hpp"

#include <tiffio.h>

#include <cstdio>
#include <exception>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/loaded_library.hpp"

namespace tilewave::detail {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#ifdef TILEWAVE_LIBTIFF
#define TW_LIBTIFF(name) \
  decltype(&::name) name = find_function<decltype(::name)>(TILEWAVE_LIBTIFF, "libtiff 4.5 or later", #name)
#else
#define TW_LIBTIFF(name) decltype(&::name) name = &::name
#endif
// NOLINTEND(bugprone-macro-parentheses)

struct functions {
  TW_LIBTIFF(TIFFOpenOptionsAlloc);
  TW_LIBTIFF(TIFFOpenOptionsFree);
  TW_LIBTIFF(TIFFOpenOptionsSetErrorHandlerExtR);
  TW_LIBTIFF(TIFFOpenOptionsSetWarningHandlerExtR);
  TW_LIBTIFF(TIFFClientOpenExt);
  TW_LIBTIFF(TIFFClose);
  TW_LIBTIFF(TIFFGetVersion);
  TW_LIBTIFF(TIFFIsCODECConfigured);
  TW_LIBTIFF(TIFFSetSubDirectory);
  TW_LIBTIFF(TIFFSetField);
  TW_LIBTIFF(TIFFScanlineSize64);
  TW_LIBTIFF(TIFFTileRowSize64);
  TW_LIBTIFF(TIFFReadScanline);
  TW_LIBTIFF(TIFFReadEncodedStrip);
  TW_LIBTIFF(TIFFReadEncodedTile);
  TW_LIBTIFF(TIFFRGBAImageBegin);
  TW_LIBTIFF(TIFFRGBAImageGet);
  TW_LIBTIFF(TIFFRGBAImageEnd);
};

#undef TW_LIBTIFF

const functions& libtiff() {
  static const functions loaded;
  return loaded;
}

/// Whether a warning means that pixels were made up.
bool is_serious(std::string_view warning) {
  const std::string text = lower_case(warning);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  return has("premature") || has("mismatch") || has("not enough") || has("improper jpeg strip") ||
         has("only decoded") || (has("corrupt") && !has("extraneous"));
}

std::string name_of(tiff_codec codec) {
  static constexpr auto names = std::to_array<std::pair<int, std::string_view>>({{6, "old-style JPEG"},
                                                                                 {7, "JPEG"},
                                                                                 {22610, "JPEG XR"},
                                                                                 {32909, "PixarLog"},
                                                                                 {34661, "JBIG"},
                                                                                 {34712, "JPEG 2000"},
                                                                                 {34713, "Nikon NEF"},
                                                                                 {34887, "LERC"},
                                                                                 {34892, "lossy DNG"},
                                                                                 {34925, "LZMA"},
                                                                                 {34933, "PNG"},
                                                                                 {34934, "JPEG XR"},
                                                                                 {48124, "Jetraw"},
                                                                                 {50001, "WebP"},
                                                                                 {50002, "JPEG XL"},
                                                                                 {52546, "JPEG XL"},
                                                                                 {65000, "EER"},
                                                                                 {65001, "EER"},
                                                                                 {65002, "EER"}});
  const int number = static_cast<int>(codec);
  const auto* const found = std::ranges::find(names, number, &std::pair<int, std::string_view>::first);
  return found == names.end() ? fmt::format("number {}", number) : fmt::format("{} (number {})", found->second, number);
}

/// Such as "4.5.0".
std::string_view version() {
  const std::string_view text = libtiff().TIFFGetVersion();
  const std::string_view line = text.substr(0, text.find('\n'));
  return line.substr(line.rfind(' ') + 1);
}

/// Whether a complaint is about a form of the codec that libtiff lacks, as older ones do a LERC mask for each band.
bool is_unsupported(const tiff_page& page, std::string_view complaint) {
  const std::string text = lower_case(complaint);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const bool may_have_masks =
      page.codec == tiff_codec::lerc && is_float(page.type) && page.stored_samples > 1 && !page.is_planar;
  return has("unsupported") || has("not supported") || has("not implemented") || may_have_masks;
}

}  // namespace

/// One open TIFF*, which one thread uses at a time.
class libtiff_decoders::handle {
 public:
  explicit handle(input_file& file) : file_(&file) {
    TIFFOpenOptions* options = libtiff().TIFFOpenOptionsAlloc();
    if (options == nullptr) throw std::bad_alloc();
    libtiff().TIFFOpenOptionsSetErrorHandlerExtR(options, on_message<true>, this);
    libtiff().TIFFOpenOptionsSetWarningHandlerExtR(options, on_message<false>, this);
    const auto size = [](thandle_t self) {
      return static_cast<toff_t>(static_cast<handle*>(self)->file_->size().value_or(0));
    };
    // Read only, without mapping, without cutting strips up, and with their offsets loaded as needed.
    tiff_.reset(libtiff().TIFFClientOpenExt(
        "TIFF", "rmcO", this, on_read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, on_seek,
        [](thandle_t) { return 0; }, size, nullptr, nullptr, options));
    libtiff().TIFFOpenOptionsFree(options);
    check(tiff_ != nullptr);
  }

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  void turn_to(const tiff_page& page) {
    if (directory_ == page.directory.offset()) return;
    if (libtiff().TIFFIsCODECConfigured(static_cast<u16>(page.codec)) == 0) {
      refuse("its compression, {}, is not one that libtiff {} has. Export it with Deflate or LZW.", name_of(page.codec),
             version());
    }
    const bool is_found = libtiff().TIFFSetSubDirectory(get(), to_size(page.directory.offset())) == 1;
    if (is_found) complaint_.clear();  // Tags that libtiff dislikes do not affect the pixels.
    check(is_found);
    if (page.is_ycbcr && page.codec == tiff_codec::jpeg && !page.is_planar) {
      libtiff().TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    const u64 row_bytes = page.is_tiled ? libtiff().TIFFTileRowSize64(get()) : libtiff().TIFFScanlineSize64(get());
    check(page.colours == tiff_colours::rendered || row_bytes == to_size(page.row_bytes()));
    directory_ = page.directory.offset();
  }

  /// The same as `check`, for a call that decodes pixels of `page`.
  void check_decoding(const tiff_page& page, bool succeeded) {
    if (!failure_ && (!succeeded || !complaint_.empty()) && is_unsupported(page, complaint_)) {
      refuse(
          "libtiff {} cannot decode this form of its compression, {}: {}. Install a later libtiff, or export it with "
          "Deflate or LZW.",
          version(), name_of(page.codec), complaint_);
    }
    check(succeeded);
  }

  /// Throws if a call failed, or complained and went on.
  void check(bool succeeded) {
    if (failure_) std::rethrow_exception(failure_);
    if (!succeeded || !complaint_.empty()) refuse_damaged(fmt::format("its pixels do not decode ({})", complaint_));
  }

 private:
  struct closer {
    void operator()(TIFF* tiff) const { libtiff().TIFFClose(tiff); }
  };

  template <bool IsError>
  static int on_message(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    std::string& complaint = static_cast<handle*>(self)->complaint_;
    if (complaint.empty() && (IsError || is_serious(text.data()))) complaint = text.data();
    return 1;  // Keeps libtiff from printing it.
  }

  static tmsize_t on_read(thandle_t client, void* into, tmsize_t bytes) {
    auto& self = *static_cast<handle*>(client);
    try {
      const i64 count = self.position_ < 0 ? 0 : self.file_->read_some(self.position_, bytes, into);
      self.position_ += count;
      return count;
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  }

  static toff_t on_seek(thandle_t client, toff_t offset, int whence) {
    auto& self = *static_cast<handle*>(client);
    if (whence != SEEK_SET) offset += to_size(whence == SEEK_CUR ? self.position_ : self.file_->size().value_or(0));
    self.position_ = static_cast<i64>(offset);
    return offset;
  }

  input_file* file_;
  i64 position_ = 0;
  i64 directory_ = 0;
  std::string complaint_;
  std::exception_ptr failure_;
  std::unique_ptr<TIFF, closer> tiff_;
};

/// Borrows a handle, and gives it back only after a segment that decoded well.
class libtiff_decoders::stream final : public segment_stream {
 public:
  stream(libtiff_decoders& pool, std::unique_ptr<handle> tiff, const tiff_page& page, i64 plane, i64 band, i64 column)
      : pool_(&pool), tiff_(std::move(tiff)), page_(&page), plane_(plane), row_(band * page.segment_height) {
    tiff_->turn_to(page);
    if (page.colours == tiff_colours::rendered) {
      render(band, column);
    } else if (!goes_by_rows(page)) {
      whole_.resize(to_size((page.is_tiled ? page.segment_height : page.rows_in(band)) * page.row_bytes()));
      const auto decode = page.is_tiled ? libtiff().TIFFReadEncodedTile : libtiff().TIFFReadEncodedStrip;
      const auto index = static_cast<u32>(page.index_of(plane, band, column));
      tiff_->check_decoding(page, decode(tiff_->get(), index, whole_.data(), std::ssize(whole_)) == std::ssize(whole_));
    }
  }

  void read(i64 bytes, std::byte* into) override {
    if (!whole_.empty()) {
      std::copy_n(whole_.data() + std::exchange(served_, served_ + bytes), bytes, into);
      return;
    }
    for (i64 done = 0; done < bytes; done += page_->row_bytes()) {
      tiff_->check_decoding(*page_, libtiff().TIFFReadScanline(tiff_->get(), into + done, static_cast<u32>(row_++),
                                                               static_cast<u16>(plane_)) == 1);
    }
  }

  void finish() override {
    const std::scoped_lock lock(pool_->mutex_);
    pool_->idle_.push_back(std::move(tiff_));
  }

 private:
  void render(i64 band, i64 column) {
    const i64 width = page_->width_of(column);
    const i64 rows = page_->rows_in(band);
    TIFFRGBAImage image{};
    std::array<char, 1024> reason{};
    if (libtiff().TIFFRGBAImageBegin(&image, tiff_->get(), 1, reason.data()) != 1) {
      refuse("its colours cannot be converted ({}). Export it as RGB.", reason.data());
    }
    const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> owner(&image, libtiff().TIFFRGBAImageEnd);
    std::vector<u32> pixels(to_size(width * rows));
    image.req_orientation = image.orientation;
    image.row_offset = static_cast<int>(row_);
    image.col_offset = static_cast<int>(column * page_->segment_width);
    tiff_->check(libtiff().TIFFRGBAImageGet(&image, pixels.data(), static_cast<u32>(width), static_cast<u32>(rows)) ==
                 1);
    whole_.resize(3 * pixels.size());
    for (std::size_t at = 0; at < whole_.size(); ++at)
      whole_[at] = static_cast<std::byte>(pixels[at / 3] >> (at % 3 * 8));
  }

  libtiff_decoders* pool_;
  std::unique_ptr<handle> tiff_;
  const tiff_page* page_;
  i64 plane_;
  i64 row_;
  byte_vector whole_;
  i64 served_ = 0;
};

libtiff_decoders::libtiff_decoders(input_file& file) : file_(&file) {}
libtiff_decoders::~libtiff_decoders() = default;

bool libtiff_decoders::goes_by_rows(const tiff_page& page) {
  constexpr std::array able{tiff_codec::fax_rows, tiff_codec::fax3, tiff_codec::fax4,
                            tiff_codec::lzw,      tiff_codec::jpeg, tiff_codec::lzma};
  return !page.is_tiled && page.colours != tiff_colours::rendered && std::ranges::find(able, page.codec) != able.end();
}

std::unique_ptr<segment_stream> libtiff_decoders::open(const tiff_page& page, i64 plane, i64 band, i64 column) {
  std::unique_ptr<handle> tiff;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    tiff = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!tiff) tiff = std::make_unique<handle>(*file_);
  return std::make_unique<stream>(*this, std::move(tiff), page, plane, band, column);
}

}  // namespace tilewave::detail
