#include "io/tiff/choice.hpp"

#include <set>

#include "core/image.hpp"
#include "io/fault.hpp"
#include "io/tiff/lsm.hpp"
#include "io/tiff/ome_set.hpp"
#include "io/tiff/page.hpp"
#include "io/tiff/series.hpp"

namespace tilewave::detail {
namespace {

/// A part of a set is opened again when it has been closed, at the cost of a look at each of its pages.
constexpr std::size_t most_pages_in_part = 64;

constexpr int most_named_planes = 8;

/// A page that may hold a plane.
struct candidate {
  picture_levels picture;
  std::size_t file = 0;
  i64 shift = 0;
};

page_layout layout_of(const tiff_directory& first, i64 pages) {
  return {.pages = pages,
          .height = first.integer(tag::height, 0),
          .width = first.integer(tag::width, 0),
          .samples = first.integer(tag::samples, 1),
          .is_planar = first.integer(tag::planar, 1) == 2};
}

/// What a series' first directory says of its `pages` pages.
stack_description description_of(const tiff_directory& first, std::string_view text, i64 pages) {
  const page_layout layout = layout_of(first, pages);
  if (auto stack = read_lsm_description(first, layout)) return *stack;
  if (auto stack = parse_imagej_description(text, layout)) return *stack;
  if (auto stack = parse_shaped_description(text, layout)) return *stack;
  if (auto stack = parse_scanimage_description(first.text(tag::software), layout)) return *stack;
  if (auto stack = parse_scanimage_description(text, layout)) return *stack;
  stack_description stack;
  const i64 planes = first.count(tag::metamorph_planes);
  stack.may_share_directory = planes > 1 && pages == 1;
  stack.lengths.slices = stack.may_share_directory ? planes : pages;
  check_pages(stack.lengths);
  return stack;
}

/// The first few planes that have no page, as "z 2 c 1, z 3 c 0". Empty if all have one.
std::string missing_planes(const stack_description& described, i64 pages) {
  const picture& lengths = described.lengths;
  std::string list;
  int count = 0;
  for (i64 plane = 0; plane < lengths.pages(); ++plane) {
    if (const i64 page = described.page_of_plane(plane); page >= 0 && page < pages) continue;
    if (++count > most_named_planes) return list + " and more";
    const auto [t, z, c] = described.position_of(plane);
    if (count > 1) list += ',';
    if (lengths.frames > 1) list += fmt::format(" t {}", t);
    if (lengths.slices > 1 || lengths.pages() == 1) list += fmt::format(" z {}", z);
    if (lengths.channels > 1) list += fmt::format(" c {}", c);
  }
  return list;
}

class chooser {
 public:
  explicit chooser(input_file& file)
      : file_(&file),
        source_(source_of(file)),
        index_(source_, file.limits()),
        set_(file, index_),
        series_(find_series(index_)) {}

  tiff_choice choose() && {
    const tiff_directory first(source_, series_[0][0].full->offset);
    const std::string text = first.text(tag::description);
    if (first.integer(tag::image_depth, 1) > 1)
      refuse("a TIFF with volumes in its pages is not supported. Export it with a page for each slice.");
    is_lsm_ = first.count(tag::lsm_record) > 0;
    if (!may_be_ome(text) || !take_ome_image(text)) take_series(first, text);
    fit_description();
    place_planes();
    note_other_images();
    if (first.count(tag::photoshop_layers) > 0) choice_.header.leave_out("its Photoshop layers are left out.");
    return std::move(choice_);
  }

 private:
  [[nodiscard]] const image_options& options() const { return file_->options(); }

  /// The series that is asked for, among `count`.
  i64 pick_series(i64 count, i64 otherwise) {
    const i64 number = options().series.value_or(otherwise);
    check_choice("series", number, count);
    choice_.is_first_series = number == 0;
    return number;
  }

  void read_flat(std::string note = {}) {
    stack_description& described = choice_.described;
    described.lengths = {.slices = std::ssize(pages_)};
    described.page_of = nullptr;
    described.axes.clear();
    described.metadata.channels.clear();
    if (!note.empty()) described.notes.push_back(std::move(note));
  }

  void take_pages(const page_series& series) {
    for (const picture_levels& picture : series) pages_.push_back({picture});
  }

  bool take_ome_image(std::string_view text) {
    const ome_document document = set_.read_description(text);
    std::vector<series_info> images = document.images();
    if (images.empty()) {
      if (!set_.problem().empty() && options().axes.empty())
        refuse("{} Put it there, or add {} to read this file's pages.", set_.problem(), axes_option(series_[0]));
      return false;
    }
    const i64 number = pick_series(std::ssize(images), document.first_own_image());
    const ome_image image = document.image(number, series_[0][0].full->kind.samples,
                                           [&](const ome_file& named) { return std::ssize(set_.entries_of(named)); });
    if (image.folded_axis != 0 && options().axes.empty()) {
      refuse(
          "OME's Modulo folds a further axis, such as a lifetime, into its {0}. To read both as one, add --axes {1}.",
          image.folded_axis, images[to_size(number)].axes);
    }
    choice_.described = image.described;
    choice_.header.other_files = set_.others();
    if (!set_.others().empty()) choice_.header.unread = "its OME description joins it to the other files of a set.";
    if (images.size() > 1) {
      leave_out(fmt::format("only {} of its {} OME images is read. --series picks another.",
                            number == 0 ? "the first" : fmt::format("series {}", number), images.size()));
      choice_.header.series = std::move(images);
    }
    if (image.says_more && choice_.header.unread.empty())
      choice_.header.unread = "its OME description has details, such as the planes' times or the instrument.";
    if (!image.described.page_of) {
      take_pages(series_[0]);
      read_flat(pages_.size() > 1 ? "its OME description does not fit its pages, which are read as z." : "");
      return true;
    }
    paths_.clear();
    for (const ome_file& named : image.files) paths_.push_back(set_.path_of(named));
    for (const auto& [file, directory] : image.pages) {
      const directory_entry& entry = set_.entries_of(image.files[to_size(file)])[to_size(directory)];
      pages_.push_back({picture_levels::of(entry), to_size(file)});
      if (entry.kind != pages_[0].picture.full->kind)
        refuse_damaged("its OME description makes one image of pages that differ in size or type");
    }
    // Some programs put the overviews of a single image among its pages.
    if (pages_.size() == 1 && pages_[0].picture.full == series_[0][0].full) pages_[0].picture = series_[0][0];
    return true;
  }

  void take_series(const tiff_directory& first, std::string_view text) {
    if (is_lsm_) series_.resize(1);
    choice_.described = description_of(first, text, std::ssize(series_[0]));
    if (choice_.described.positions > 1) split_positions();
    const i64 number = pick_series(std::ssize(series_), 0);
    for (std::size_t index = 0; series_.size() > 1 && index < series_.size(); ++index) list_series(series_[index]);
    const page_series& series = series_[to_size(number)];
    if (number > 0 && !is_lsm_) choice_.described = describe(series);
    if (is_lsm_) {
      for (const picture_levels& picture : series) pages_.push_back({{picture.full}});
    } else if (choice_.described.may_share_directory && series.size() == 1 && choice_.described.lengths.pages() > 1) {
      take_shared_directory(series[0]);
    } else {
      take_pages(series);
    }
  }

  [[nodiscard]] stack_description describe(const page_series& series) const {
    if (is_lsm_) return choice_.described;
    const tiff_directory first(source_, series[0].full->offset);
    return description_of(first, first.text(tag::description), std::ssize(series));
  }

  void list_series(const page_series& series) {
    file_->limits().check_cancelled();
    const stack_description described = describe(series);
    const page_kind& kind = series[0].full->kind;
    picture lengths = described.lengths.pages() < std::ssize(series) && !described.may_skip_pages
                          ? picture{.slices = std::ssize(series)}
                          : described.lengths;
    lengths.height = kind.height;
    lengths.width = kind.width;
    lengths.samples = kind.samples;
    const image_info image = axes_of(lengths);
    choice_.header.series.push_back(described.axes.empty() ? series_info{"", image.shape, image.axes}
                                                           : series_info{"", described.array, described.axes});
  }

  /// Makes a series of each position of the stage.
  void split_positions() {
    const page_series all = std::move(series_[0]);
    series_.clear();
    for_each_piece(0, std::ssize(all), choice_.described.lengths.pages(), [&](i64, i64, i64 count, i64 first) {
      series_.emplace_back(all.begin() + first, all.begin() + first + count);
    });
  }

  void take_shared_directory(const picture_levels& picture) {
    const tiff_page page(tiff_directory(source_, picture.full->offset));
    const std::optional<i64> start = survey_segments(page).contiguous_at;
    pages_.push_back({{picture.full}});
    if (!start) return;
    const i64 bytes = page.row_bytes() * page.height * page.stored_planes();
    const i64 end = picture.full->offset > *start ? picture.full->offset : source_.size;
    const i64 count = std::min(choice_.described.lengths.pages(), (end - *start) / bytes);
    for (i64 plane = 1; plane < count; ++plane) pages_.push_back({{picture.full}, 0, plane * bytes});
  }

  static std::string axes_option(const page_kind& kind, std::size_t pages) {
    return fmt::format("--axes {}yx{}", pages > 1 ? "z" : "", kind.samples > 1 ? "s" : "");
  }

  static std::string axes_option(const page_series& series) { return axes_option(series[0].full->kind, series.size()); }

  void fit_description() {
    const stack_description& described = choice_.described;
    const i64 pages = std::ssize(pages_);
    const i64 planes = described.lengths.pages();
    const std::string missing = missing_planes(described, pages);
    if (missing.empty() && !described.has_too_many_axes) {
      if (pages > planes && !described.may_skip_pages)
        read_flat(planes > 1 ? "the axes in its description do not fit its pages, which are read as z." : "");
      return;
    }
    if (pages > 0 && !options().axes.empty()) {
      if (!missing.empty()) choice_.header.unread = "its description names more planes than are read.";
      return read_flat();
    }
    const std::string way_out = pages == 0 ? ""
                                           : fmt::format(" To read the {} that it has, add {}.",
                                                         pages == 1 ? "page" : fmt::format("{} pages", pages),
                                                         axes_option(pages_[0].picture.full->kind, pages_.size()));
    if (missing.empty()) refuse("its array has more axes than t, z, c, y, x and s can name.{}", way_out);
    refuse("of the {} planes that its description names, these are missing, counting from 0:{}. {}{}", planes, missing,
           set_.problem().empty() ? "It may be truncated." : set_.problem(), way_out);
  }

  /// The sizes at which all pages are stored, largest first.
  void find_levels() {
    const auto has = [](const candidate& page, const page_kind& kind) {
      return std::ranges::count(page.picture.overviews, kind, &directory_entry::kind) > 0;
    };
    constexpr std::size_t most_levels = 64;
    std::set<page_kind, std::greater<>> kinds{pages_[0].picture.full->kind};
    for (candidate& page : pages_) page.picture.overviews.resize(std::min(page.picture.overviews.size(), most_levels));
    for (const directory_entry* overview : pages_[0].picture.overviews) {
      if (std::ranges::all_of(pages_, [&](const candidate& page) { return has(page, overview->kind); }))
        kinds.insert(overview->kind);
    }
    choice_.levels.assign(kinds.begin(), kinds.end());
    check_choice("level", options().level.value_or(0), std::ssize(kinds));
  }

  void place_planes() {
    find_levels();
    const i64 level = options().level.value_or(0);
    const page_kind& kind = choice_.levels[to_size(level)];
    const bool is_set = paths_.size() > 1;
    std::map<std::pair<std::size_t, i64>, std::size_t> open_parts;
    for (i64 plane = 0; plane < choice_.described.lengths.pages(); ++plane) {
      const candidate& page = pages_[to_size(choice_.described.page_of_plane(plane))];
      const directory_entry* const full = page.picture.full;
      const directory_entry* const entry =
          level == 0 ? full : *std::ranges::find(page.picture.overviews, kind, &directory_entry::kind);
      auto [place, is_new] = open_parts.try_emplace({page.file, entry->orientation});
      if (is_new || (is_set && choice_.parts[place->second].pages.size() == most_pages_in_part)) {
        place->second = choice_.parts.size();
        choice_.parts.push_back({paths_[page.file], {}, entry->orientation, full->offset});
      }
      std::vector<page_place>& pages = choice_.parts[place->second].pages;
      choice_.planes.push_back({static_cast<i64>(place->second), std::ssize(pages)});
      pages.push_back({entry->offset, page.shift});
      if (page.shift == 0) read_.push_back(full);
    }
    std::ranges::sort(read_);
  }

  /// Whoever names a series or a level knows that there are others.
  void leave_out(std::string note, bool may_be_lost = false) {
    reader::header& header = choice_.header;
    if (!may_be_lost && header.unread.empty()) header.unread = note;
    if (!options().series && (may_be_lost ? !options().level : options().level.value_or(0) == 0))
      header.notes.push_back(std::move(note));
  }

  void note_other_images() {
    if (options().level > 0) leave_out("its full resolution is left out.");
    // Overviews show nothing that the pages do not, so they may be lost when the file is replaced.
    const auto is_spare = [&](const directory_entry* entry) {
      return entry->is_reduced && is_overview(entry->kind, choice_.levels[0]);
    };
    std::vector<const directory_entry*> pages;
    std::vector<const directory_entry*> children;
    const auto sort_out = [&](const directory_entry& entry, std::vector<const directory_entry*>& others) {
      if (std::ranges::binary_search(read_, &entry)) return;
      if (entry.is_mask) choice_.has_masks = true;
      if (!entry.is_mask) others.push_back(&entry);
    };
    for (const directory_entry& entry : index_.entries) {
      if (!is_lsm_ || !entry.is_reduced) sort_out(entry, pages);
      for (const directory_entry& child : entry.children) sort_out(child, children);
    }
    // These are levels, unless some page lacks them.
    const bool are_all_spare = std::ranges::all_of(pages, is_spare) && std::ranges::all_of(children, is_spare);
    if (are_all_spare && !index_.has_lost_children && choice_.levels.size() > 1) {
      leave_out("its overviews are left out. --level picks one.", true);
      pages.clear();
    } else if (!children.empty() || index_.has_lost_children) {
      leave_out("the images in its subdirectories are left out.",
                !index_.has_lost_children && std::ranges::all_of(children, is_spare));
    }
    const bool is_told =
        !choice_.header.unread.empty() && !choice_.header.series.empty() && !choice_.header.notes.empty();
    if (!pages.empty() && !is_told) {
      leave_out(fmt::format("{} of its {} pages, starting with page {}, are left out as no part of the image.{}",
                            pages.size(), index_.entries.size(), pages[0] - index_.entries.data() + 1,
                            choice_.header.series.empty() ? "" : " --series picks another image."),
                std::ranges::all_of(pages, is_spare));
    }
    const auto hides_planes = [](const candidate& page) { return page.picture.full->is_truncated; };
    if (read_.size() > 1 && std::ranges::any_of(pages_, hides_planes))
      choice_.header.leave_out(
          "of a series that tifffile wrote with truncate=True beside others, only the first plane is read.");
  }

  input_file* file_;
  tiff_source source_;
  tiff_index index_;
  ome_set set_;
  std::vector<page_series> series_;
  bool is_lsm_ = false;
  std::vector<std::filesystem::path> paths_{""};  ///< Of the files that `candidate::file` counts.
  std::vector<candidate> pages_;
  std::vector<const directory_entry*> read_;  ///< Sorted.
  tiff_choice choice_;
};

}  // namespace

std::vector<shape> shapes_at(const std::vector<page_kind>& levels, const image_info& image) {
  if (levels.size() == 1) return {};
  std::vector<shape> shapes;
  for (const page_kind& level : levels) shapes.push_back(shape_with_plane(image, level.width, level.height));
  return shapes;
}

tiff_choice choose_pages(input_file& file) { return chooser(file).choose(); }

}  // namespace tilewave::detail
