// Each part is labelled with one more pixel before it along z, y and x, so that any two neighbours lie together in some
// part. Pieces that share a pixel are then one object, whatever the connectivity.

#include <algorithm>
#include <numeric>

#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/objects/components.hpp"
#include "operations/objects/tables.hpp"

namespace tilewave::detail {
namespace {

box with_pixel_before(box part) {
  for (int axis = 1; axis < 4; ++axis) {
    if (part.origin[axis] == 0) continue;
    --part.origin[axis];
    ++part.extent[axis];
  }
  return part;
}

/// A part's message: its first pixel, how many pieces it has, the first pixel of each, and then pairs of a pixel that
/// it shares and that pixel's piece. Pixels are flat positions in all volumes.
class piece_summary {
 public:
  piece_summary(const shape& lengths, const box& part)
      : lengths_(lengths), part_(part), wide_(with_pixel_before(part)), words_{flat_index(part.origin, lengths)} {}

  message of(context& call, const checker& check, const components& pieces) && {
    words_.push_back(pieces.count);
    if (pieces.count == 0) return std::move(words_);
    const node_ptr objects = pieces.objects();
    add_first_pixels(call, check, objects, pieces.count);
    for (int axis = 1; axis < 4; ++axis) {
      box face = whole(wide_.extent);
      face.extent[axis] = 1;
      if (part_.origin[axis] > 0) add_face(call, objects, face);
      face.origin[axis] = wide_.extent[axis] - 1;
      if (wide_.origin[axis] + wide_.extent[axis] < lengths_[axis]) add_face(call, objects, face);
    }
    return std::move(words_);
  }

 private:
  /// `index` counts the pixels of a box of the part.
  [[nodiscard]] i64 position_of(const box& region, i64 index) const {
    shape place = placed_in(wide_, region).origin;
    for (int axis = 3; axis >= 0; index /= region.extent[axis--]) place[axis] += index % region.extent[axis];
    return flat_index(place, lengths_);
  }

  void add_first_pixels(context& call, const checker& check, const node_ptr& objects, i64 count) {
    const shape& own = wide_.extent;
    const node_ptr indices = evaluated(call, "((t * deep + z) * high + y) * wide + x", dtype::i64,
                                       {{"p", objects}, {"deep", own[1]}, {"high", own[2]}, {"wide", own[3]}});
    const temporary table = call.on_host(
        tallied_objects(call, check, objects, count, worker_for(call, *objects), {{tally_kind::values, indices}})[0]);
    for (const auto& tally : std::span(reinterpret_cast<const value_tally<false>*>(table.bytes()), to_size(count)))
      words_.push_back(position_of(whole(own), from_key<i64>(~tally.inverted_min_key)));
  }

  /// A pixel that continues its neighbour's piece does so in the other part too, and tells nothing new.
  void add_face(context& call, const node_ptr& objects, const box& face) {
    const message labels = message_of(call, *cast_samples(cropped(call, objects, face), dtype::i64));
    const shape strides = dense_strides(face.extent, 1);
    for (i64 index = 0; index < face.count(); ++index) {
      const i64 piece = labels[to_size(index)];
      const auto continues = [&](int axis) {
        return index / strides[axis] % face.extent[axis] > 0 && labels[to_size(index - strides[axis])] == piece;
      };
      if (piece != 0 && !continues(3) && !continues(2) && !continues(1))
        words_.insert(words_.end(), {position_of(face, index), piece});
    }
  }

  shape lengths_;
  box part_;
  box wide_;
  message words_;
};

/// The objects before each volume and then all of them. For each part its first pixel, how many pieces it has, and
/// their objects.
message joined_pieces(const std::vector<message>& parts, const shape& lengths) {
  std::vector<i64> firsts;
  std::vector<std::pair<i64, std::size_t>> shared;
  for (const message& part : parts) {
    const auto pairs = part.begin() + 2 + part[1];
    for (auto pair = pairs; pair != part.end(); pair += 2) shared.emplace_back(pair[0], firsts.size() + pair[1] - 1);
    firsts.insert(firsts.end(), part.begin() + 2, pairs);
  }

  std::vector<std::size_t> parents(firsts.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t piece) {
    while (parents[piece] != piece) piece = parents[piece] = parents[parents[piece]];
    return piece;
  };
  std::ranges::sort(shared);
  for (std::size_t i = 1; i < shared.size(); ++i) {
    if (shared[i].first != shared[i - 1].first) continue;
    const std::size_t one = root_of(shared[i].second);
    const std::size_t other = root_of(shared[i - 1].second);
    firsts[one] < firsts[other] ? parents[other] = one : parents[one] = other;
  }

  std::vector<i64> in_order;
  for (std::size_t piece = 0; piece < parents.size(); ++piece) {
    if (parents[piece] == piece) in_order.push_back(firsts[piece]);
  }
  std::ranges::sort(in_order);
  const auto objects_before = [&](i64 pixel) { return std::ranges::lower_bound(in_order, pixel) - in_order.begin(); };
  message joined;
  for (i64 volume = 0; volume <= lengths[0]; ++volume)
    joined.push_back(objects_before(volume * product(lengths, 1, 4)));
  for (std::size_t piece = 0; const message& part : parts) {
    joined.insert(joined.end(), {part[0], part[1]});
    for (i64 i = 0; i < part[1]; ++i) joined.push_back(objects_before(firsts[root_of(piece++)]) + 1);
  }
  return joined;
}

}  // namespace

components joined_components(context& call, const checker& check, const node_ptr& volumes,
                             const std::function<components(const node_ptr&)>& find) {
  const shape& lengths = volumes->lengths();
  const auto pieces_of = [&](const box& part) { return find(cropped(call, volumes, with_pixel_before(part))); };
  part_rules parts{.name = std::string(check.operation()),
                   .domain = lengths,
                   .trace = [&](lane& on, const box& part) { volumes->fetch(on, with_pixel_before(part)); },
                   .merges_at_once = true};
  const message joined = call.workers()->gather(
      call, {parts, [&](const box& part) { return piece_summary(lengths, part).of(call, check, pieces_of(part)); },
             [&](const std::vector<message>& all) { return joined_pieces(all, lengths); }});
  const i64 count = joined[to_size(lengths[0])];
  check_room(call, check, count, 0);

  const auto paint = [&](const box& part) {
    auto own = joined.begin() + lengths[0] + 1;
    while (own[0] != flat_index(part.origin, lengths)) own += 2 + own[1];
    const node_ptr numbers = cast_samples(list_node(dtype::i64, {own + 2, to_size(own[1])}), dtype::u32);
    return cropped(call, looked_up(call, check, pieces_of(part).objects(), numbers),
                   seen_from(with_pixel_before(part), part));
  };
  parts.has_last_grid = true;
  return {.count = count,
          .joined = call.workers()->stage(call, {parts, dtype::u32, paint}),
          .starts = list_node(dtype::i64, std::span(joined).first(to_size(lengths[0] + 1)))};
}

}  // namespace tilewave::detail
