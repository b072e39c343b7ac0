#include "io/sequence/output.hpp"

#include "core/meaning.hpp"
#include "io/bytes.hpp"
#include "io/fault.hpp"
#include "io/files/destination.hpp"
#include "io/parse.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_outputs = i64{1} << 20;

/// `text`, with what `fill(axis, digits)` gives in place of each field.
std::string with_fields(std::string_view text, const std::function<std::string(char, int)>& fill) {
  std::string filled;
  while (!text.empty()) {
    const std::size_t end = text.find('}');
    const std::string_view field = text[0] == '{' && end != std::string_view::npos ? text.substr(1, end - 1) : "";
    const std::string_view width = field.substr(std::min<std::size_t>(field.size(), 2));
    const std::optional<u8> digits = field.size() == 1 ? 1 : parse_number<u8>(width.substr(0, width.find('d')));
    const bool is_field = field.find_first_of("tzc") == 0 && digits && (field.size() == 1 || field[1] == ':');
    filled += is_field ? fill(field[0], *digits) : std::string(1, text[0]);
    text.remove_prefix(is_field ? end + 1 : 1);
  }
  return filled;
}

shape leading(shape values, int count) {
  while (values.rank() > count) values = erased(values, count);
  return values;
}

shape trailing(shape values, int skipped) {
  for (; skipped > 0; --skipped) values = erased(values, 0);
  return values;
}

}  // namespace

std::string numbered_axes(const std::filesystem::path& path) {
  const std::filesystem::path whole = path.has_filename() ? path : path.parent_path();
  with_fields(whole.parent_path().native(), [&](char axis, int) -> std::string {
    fail("cannot write {}: {{{}}} is filled in only in a file's own name, and not in its folder's.", path.string(),
         axis);
  });
  std::string axes;
  with_fields(whole.filename().native(),
              [&](char axis, int) { return axes.find(axis) == std::string::npos ? axes += axis : axes; });
  return axes;
}

output_files::output_files(std::filesystem::path path, image_info image)
    : path_(std::move(path)), image_(std::move(image)) {
  const std::string axes = numbered_axes(path_);
  for (const char axis : axes) {
    if (axis_of(image_, axis) < 0)
      fail("cannot write {}: the result has no axis {}, only \"{}\".", path_.string(), axis, image_.axes);
  }
  numbered_ = leading(image_.shape, static_cast<int>(axes.size()));
  if (is_sequence() && (image_.shape.count() == 0 || count() > most_outputs))
    fail("cannot write {}: a sequence has from 1 to 2^20 files, and none is empty.", path_.string());
}

shape output_files::position_of(i64 number) const {
  shape position = numbered_;
  for (int axis = position.rank() - 1; axis >= 0; number /= numbered_[axis--])
    position[axis] = number % numbered_[axis];
  return position;
}

std::filesystem::path output_files::path_at(const shape& position) const {
  return with_fields(path_.native(), [&](char axis, int digits) {
    return fmt::format("{:0{}}", position[axis_of(image_, axis)], digits);
  });
}

std::filesystem::path output_files::path_of(i64 number) const { return path_at(position_of(number)); }

image_info output_files::image_of(i64 number) const {
  image_info part = image_;
  std::vector<std::string> unheard;
  for (const i64 index : position_of(number)) {
    const char axis = part.axes[0];
    part = without_axis(with_positions(std::move(part), axis, {&index, 1}, unheard), axis);
  }
  return part;
}

output_plan output_files::plan(const write_options& options) const {
  output_plan planned = plan_output(path_of(0), image_of(0), options);
  if (!is_sequence()) return planned;
  const auto find = output_format(path_, options)->is_store ? find_store_destination : find_destination;
  std::vector<std::filesystem::path> paths;
  for (i64 number = 0; number < count(); ++number) {
    const std::filesystem::path& path = paths.emplace_back(path_of(number));
    naming_file("write", path.string(), [&] { return find(path, options.overwrite); });
  }
  std::ranges::sort(paths);
  if (const auto twice = std::ranges::adjacent_find(paths); twice != paths.end())
    fail("two files of the sequence are both {}. Put something between its fields.", twice->string());
  for (int axis = 0; axis < numbered_.rank(); ++axis) {
    shape beyond = filled(numbered_.rank(), 0);
    beyond[axis] = numbered_[axis];
    if (std::error_code ignored; exists(path_at(beyond), ignored))
      planned.notes.push_back(fmt::format("{} is not one of the new files, and stays.", path_at(beyond).string()));
    if (planned.block.rank() > 0) planned.block = inserted(planned.block, 0, 1);
  }
  planned.ordered = true;
  return planned;
}

files_writer::files_writer(const output_files& files, write_options options, io_limits limits)
    : files_(&files), options_(std::move(options)), limits_(std::move(limits)), parts_(to_size(files.count())) {
  if (!files.is_sequence())
    parts_[0].file = std::make_unique<file_writer>(files.path_of(0), files.image(), options_, limits_);
}

void files_writer::write(const box& region, const std::byte* samples) {
  if (!files_->is_sequence()) return parts_[0].file->write(region, samples);
  const int outer = files_->numbered().rank();
  const box within{trailing(region.origin, outer), trailing(region.extent, outer)};
  const image_info& image = files_->image();
  for_each_run(
      {leading(region.origin, outer), leading(region.extent, outer)}, files_->numbered(), [&](i64 first, i64 count) {
        for (i64 number = first; number < first + count; ++number) {
          part& own = parts_[to_size(number)];
          std::unique_lock lock(mutex_);
          if (!own.file)
            own.file = std::make_unique<file_writer>(files_->path_of(number), files_->image_of(number), options_,
                                                     limits_.share(4));
          lock.unlock();
          own.file->write(within, std::exchange(samples, samples + within.count() * size_of(image.type)));
          lock.lock();
          const bool is_whole = (own.written += within.count()) == product(image.shape, outer, image.shape.rank());
          lock.unlock();
          if (is_whole) own.file->set_aside();
        }
      });
}

void files_writer::finish() {
  for (pending_file* const file : pending()) file->finish();
}

std::vector<pending_file*> files_writer::pending() const {
  std::vector<pending_file*> files;
  for (const part& each : parts_) {
    if (!each.file) throw std::logic_error("a file of a sequence was not written");
    files.push_back(each.file.get());
  }
  return files;
}

}  // namespace tilewave::detail
