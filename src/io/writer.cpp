#include "io/writer.hpp"

#include <atomic>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"

namespace tilewave::detail {
namespace {

struct output_format {
  std::string_view name;
  decltype(&plan_png) plan;
  decltype(&write_png) start;
};

constexpr std::array formats{
    output_format{"png", plan_png, write_png},       output_format{"jpg", plan_jpeg, write_jpeg},
    output_format{"tif", plan_tiff, write_tiff},     output_format{"btf", plan_tiff, write_tiff},
    output_format{"npy", plan_npy, write_npy},       output_format{"pbm", plan_netpbm, write_netpbm},
    output_format{"pgm", plan_netpbm, write_netpbm}, output_format{"ppm", plan_netpbm, write_netpbm},
    output_format{"pnm", plan_netpbm, write_netpbm}, output_format{"pam", plan_netpbm, write_netpbm},
    output_format{"pfm", plan_netpbm, write_netpbm},
};

std::string name_of(const std::filesystem::path& path) { return path == "-" ? "standard output" : path.string(); }

const output_format& choose_format(const std::filesystem::path& path, const write_options& options) {
  std::string name = lower_case(options.format.empty() ? path.extension().string() : options.format);
  if (name.starts_with('.')) name.erase(0, 1);
  if (name == "jpeg") name = "jpg";
  if (name == "tiff") name = "tif";
  std::string choices;
  for (const output_format& format : formats) {
    if (format.name == name) return format;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", format.name);
  }
  if (name.empty()) fail("cannot write {}: it has no extension. Add --format with one of {}.", name_of(path), choices);
  fail("cannot write {}: the format \"{}\" is unknown. Use one of {}.", name_of(path), name, choices);
}

void check_options(const std::string& name, std::string_view format, const write_options& options) {
  if (options.quality && format != "jpg") {
    fail("cannot write {}: quality applies only to JPEG. Leave it out, or write a .jpg.", name);
  }
  if (options.quality && (*options.quality < 1 || *options.quality > 100)) {
    fail("cannot write {}: quality must be from 1 to 100, not {}.", name, *options.quality);
  }
  if (!options.compression.empty() && format != "tif" && format != "btf") {
    fail("cannot write {}: compression applies only to TIFF. Leave it out, or write a .tif.", name);
  }
}

/// An output that has passed every check.
struct checked_output {
  checked_output(const std::filesystem::path& path, const image_info& image, const write_options& options)
      : name(name_of(path)), format(choose_format(path, options)) {
    check_options(name, format.name, options);
    naming_file("write", name, [&] {
      target = find_destination(path, options.overwrite);
      request = {.image = image, .format = std::string(format.name), .options = options, .is_stream = target.is_stream};
      plan = format.plan(request);
    });
  }

  std::string name;
  output_format format;
  destination target;
  output_request request;
  output_plan plan;
};

/// Owns the file, puts its name into errors, and publishes it only if every sample was written.
class named_writer final : public writer {
 public:
  named_writer(const checked_output& output, const io_limits& limits)
      : name_(output.name),
        file_(output.target, limits),
        format_(output.format.start(output.request, file_)),
        missing_(output.request.image.shape.count()) {}

  void write(i64 first, i64 count, const std::byte* samples) override {
    if (count > 0) naming_file("write", name_, [&] { format_->write(first, count, samples); });
    missing_ -= count;
  }

  void commit() override {
    naming_file("write", name_, [&] {
      if (missing_ != 0) refuse("{} of its samples were not written.", missing_.load());
      format_->commit();
      file_.commit();
    });
  }

 private:
  std::string name_;
  output_file file_;
  std::unique_ptr<writer> format_;
  std::atomic<i64> missing_;
};

}  // namespace

output_plan plan_output(const std::filesystem::path& path, const image_info& image, const write_options& options) {
  return checked_output(path, image, options).plan;
}

std::unique_ptr<writer> open_writer(const std::filesystem::path& path, const image_info& image,
                                    const write_options& options, const io_limits& limits) {
  const checked_output output(path, image, options);
  return naming_file("write", output.name, [&] { return std::make_unique<named_writer>(output, limits); });
}

}  // namespace tilewave::detail
