#pragma once

#include "formula/object_figures.hpp"
#include "operations/objects/numbering.hpp"
#include "operations/volumes/spacing.hpp"

namespace tilewave::detail {

/// Lists with a figure for each object. Each table is tallied when it is first needed. Axes count z, y and x from 0.
class object_figures {
 public:
  /// The channels are volumes, as the objects are. They are tallied in one pass with the shapes.
  object_figures(context& call, const checker& check, labelled_objects found, std::vector<image_node> channels,
                 pixel_size pixel);

  [[nodiscard]] context& call() const { return call_; }
  [[nodiscard]] const labelled_objects& found() const { return found_; }

  node_ptr of_shape(shape_figure::kind what, int axis = 0);
  node_ptr size();
  node_ptr perimeter();
  node_ptr principal(bool is_greatest);

  /// Extremes have the channel's type.
  node_ptr of_values(value_figure::kind what, std::size_t channel);
  node_ptr median(std::size_t channel);

 private:
  struct tallied_values {
    image_node image;
    tally_order order;
    std::optional<temporary> table{};
    std::optional<bool> is_exact{};
    node_ptr by_object{};  ///< The valid values of one object after another's.
    node_ptr starts{};
  };

  static tallied_values to_tally(image_node image);
  std::vector<temporary> tally(const std::vector<tally_order>& orders);
  tallied_values tallied(const node_ptr& values);
  const temporary& shapes();

  [[nodiscard]] node_ptr listed(const tallied_values& values, value_figure::kind what,
                                const std::optional<temporary>& spreads = {},
                                const std::optional<temporary>& means = {}) const;
  node_ptr sum_or_mean(tallied_values& values, value_figure::kind what);
  void sort_by_object(tallied_values& values);

  [[nodiscard]] bool are_on_workers(const tallied_values& values) const;

  /// A list of f64 for which one worker needs all values of an object. `figure_of` gets some objects, with one channel.
  node_ptr of_whole_objects(const tallied_values& values, const std::function<node_ptr(object_figures&)>& figure_of);

  context& call_;
  checker check_;
  labelled_objects found_;
  pixel_size pixel_;
  location where_;
  std::vector<tallied_values> channels_;
  std::optional<temporary> shapes_;
  node_ptr perimeter_;
  std::array<std::array<node_ptr, 3>, 3> covariances_;
};

}  // namespace tilewave::detail
