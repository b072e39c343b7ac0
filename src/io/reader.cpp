#include "io/reader.hpp"

#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

/// Owns the file, and puts its name into errors.
class named_reader final : public reader {
 public:
  named_reader(const std::filesystem::path& path, std::string name, const io_limits& limits)
      : name_(std::move(name)), file_(path, limits), format_(read_any_format(file_)) {}

  [[nodiscard]] const header& describe() const override { return format_->describe(); }

  void read(i64 first, i64 count, std::byte* into) override {
    if (count > 0) naming_file("read", name_, [&] { format_->read(first, count, into); });
  }

 private:
  std::string name_;
  input_file file_;
  std::unique_ptr<reader> format_;
};

}  // namespace

std::unique_ptr<reader> read_any_format(input_file& file) {
  const std::string_view start = file.head(8);
  if (start.empty()) refuse("it is empty.");
  if (start.starts_with("\x89PNG")) return read_png(file);
  if (start.starts_with("\xff\xd8")) return read_jpeg(file);
  using namespace std::string_view_literals;
  for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(signature)) return read_tiff(file);
  }
  if (start.starts_with("\x93NUMPY")) return read_npy(file);
  if (start.size() >= 3 && start[0] == 'P' && std::string_view("1234567Ff").find(start[1]) != std::string_view::npos &&
      (is_space(start[2]) || start[2] == '#')) {
    return read_netpbm(file);
  }
  if (start.starts_with("PK\3\4")) refuse("it is a ZIP archive, such as .npz. Unpack it first.");
  if (start.starts_with("\x1f\x8b")) refuse("it is compressed with gzip. Unpack it first, or pipe it in from zcat.");
  refuse("it is not a PNG, JPEG, TIFF, Netpbm or .npy file. Convert it to one of those.");
}

std::unique_ptr<reader> open_reader(const std::filesystem::path& path, const io_limits& limits) {
  const std::string name = path == "-" ? "standard input" : path.string();
  return naming_file("read", name, [&] { return std::make_unique<named_reader>(path, name, limits); });
}

}  // namespace tilewave::detail
