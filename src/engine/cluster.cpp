#include "engine/cluster.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "engine/sink.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {

class cluster::source_node final : public node {
 public:
  source_node(std::shared_ptr<cluster> owner, i64 number, dtype type, const shape& lengths)
      : node(type, lengths), owner_(std::move(owner)), number_(number) {}

  /// The trace of a part covers all that its result depends on. What a kernel reads beyond that, as a GPU's does to
  /// fill its tiles, may be anything.
  void compute(lane& on, const box& region, std::byte* into) const override {
    if (owner_->traced_ != nullptr) return owner_->traced_->push_back({number_, region});
    if (!owner_->pieces_) refuse_whole_on_workers("");
    i64 covered = 0;
    for (const piece& each : pieces()) covered += overlap(region, each.region).count();
    if (covered < region.count()) on.zero(into, bytes_in(region.extent));
    for (const piece& each : pieces()) {
      const box common = overlap(region, each.region);
      if (common.count() == 0) continue;
      if (common.count() == region.count()) return each.samples->compute(on, seen_from(each.region, region), into);
      const lane::scope buffers(on);
      const window found = each.samples->expose(on, seen_from(each.region, common), 0);
      on.launch(copy_kernel::between(const_view(found.data, type(), common.extent, found.strides),
                                     part_of(const_view(into, type(), region.extent), seen_from(region, common))));
    }
  }

  window expose(lane& on, const box& region, int dense_axes) const override {
    for (const piece& each : pieces()) {
      if (overlap(region, each.region).count() == region.count())
        return each.samples->expose(on, seen_from(each.region, region), dense_axes);
    }
    return node::expose(on, region, dense_axes);
  }

  void survey(const shape& extent, demand& need) const override {
    need.data.is_on_workers |= !owner_->pieces_;
    if (!pieces().empty()) pieces().front().samples->survey_fetch(extent, need);
  }

 private:
  [[nodiscard]] std::span<const piece> pieces() const {
    if (!owner_->pieces_ || !owner_->pieces_->contains(number_)) return {};
    return owner_->pieces_->at(number_);
  }

  std::shared_ptr<cluster> owner_;
  i64 number_;
};

node_ptr cluster::source(i64 number, dtype type, const shape& lengths) {
  return std::make_shared<source_node>(shared_from_this(), number, type, lengths);
}

message cluster::lead(const part_rules& parts, std::optional<dtype> type) {
  ++passes_;
  return lead_(parts, type, [&](const box& part) {
    std::vector<array_part> reads;
    const auto stop = [](cluster* self) { self->traced_ = nullptr; };
    const std::unique_ptr<cluster, decltype(stop)> tracing(this);
    traced_ = &reads;
    pass_state pass([] {});
    lane dry(pass, {.where = location::host(), .only_traces = true});
    if (part.count() > 0) parts.trace(dry, part);
    return reads;
  });
}

const message* cluster::replay(context& call, const part_rules& parts) {
  if (passes_ < task_.earlier.size()) {
    const pass_record& record = task_.earlier[passes_++];
    if (record.domain != parts.domain)
      fail<error>(
          "{}: a worker has planned other passes than the client. Give both one version, and name a memory budget.",
          parts.name);
    return &record.found;
  }
  call.join(nullptr);
  pieces_.emplace();
  for (const auto& [place, samples] : task_.pieces)
    (*pieces_)[place.array].push_back({place.region, memory_node(samples)});
  return nullptr;
}

message cluster::gather(context& call, const gather_job& work) {
  if (lead_) return lead(work.parts, std::nullopt);
  if (const message* known = replay(call, work.parts)) return *known;
  found_ = task_.part ? work.summarise(*task_.part) : work.merge(task_.messages);
  call.finish();
  throw task_is_done{};
}

node_ptr cluster::stage(context& call, const stage_job& work) {
  node_ptr result = source(inputs_ + static_cast<i64>(passes_), work.type, work.parts.domain);
  if (lead_) lead(work.parts, work.type);
  if (lead_ || replay(call, work.parts) != nullptr) return result;
  const location first = task_.pieces.empty() ? location::host() : stored::find(task_.pieces[0].second).where;
  block_ = evaluate(call, *work.make(task_.part.value()), first.is_gpu() ? first : location::host());
  call.finish();
  throw task_is_done{};
}

void refuse_whole_on_workers(std::string_view pass) {
  fail(
      "{}{}it needs all of its input in one order, which blocks on several workers do not have. Give it "
      "tilewave.lazy(array), which this machine then reads in pieces.",
      pass, pass.empty() ? "" : ": ");
}

}  // namespace tilewave::detail
