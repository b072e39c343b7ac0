// The passes of a cluster, with one process as the client and as every worker. tests/python has them under Dask.

#include <tilewave/recipe.hpp>

#include "graph/on_workers.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

using detail::box;
using detail::cluster;
using detail::message;

/// Cuts each pass at random, and gives a worker copies of only what its part has been traced to read.
class small_cluster {
 public:
  using call = std::function<void(const std::shared_ptr<cluster>&, const executor&)>;

  small_cluster(const array& input, call job, executor on, location blocks, random_source& random)
      : job_(std::move(job)), on_(std::move(on)), blocks_(blocks), random_(random), arrays_{{0, input}} {
    job_(std::make_shared<cluster>(1, std::bind_front(&small_cluster::run_pass, this)), executor({.device = "cpu"}));
  }

  [[nodiscard]] const array& last_stage() const { return arrays_.rbegin()->second; }

 private:
  void cut(const detail::part_rules& rules) {
    parts_ = {detail::whole(rules.domain)};
    for (int axis = 0; axis < rules.domain.rank(); ++axis) {
      if (rules.domain[axis] < 2 || (rules.whole_axes >> axis & 1) != 0) continue;
      const auto at = static_cast<std::int64_t>(1 + random_() % (rules.domain[axis] - 1));
      for (std::size_t i = 0, count = parts_.size(); i < count; ++i) {
        box rest = parts_[i];
        rest.origin[axis] = at;
        rest.extent[axis] -= at;
        parts_[i].extent[axis] = at;
        parts_.push_back(rest);
      }
    }
  }

  std::shared_ptr<cluster> work(detail::cluster_task task) const {
    task.earlier = earlier_;
    const auto worker = std::make_shared<cluster>(1, std::move(task));
    EXPECT_THROW(job_(worker, on_), detail::task_is_done);
    return worker;
  }

  std::shared_ptr<cluster> work_on(const box& part, const cluster::tracer& trace) const {
    std::map<std::int64_t, box> regions;
    for (const auto& [number, region] : trace(part))
      regions[number] = detail::hull(regions.try_emplace(number, region).first->second, region);
    detail::cluster_task task{.part = part};
    std::vector<array> copies;
    for (const auto& [number, region] : regions) {
      // Two pieces, so that some boxes must be put together.
      const int last = region.rank() - 1;
      std::array halves{region, region};
      halves[0].extent[last] /= 2;
      halves[1].origin[last] += halves[0].extent[last];
      halves[1].extent[last] -= halves[0].extent[last];
      for (const box& half : halves) {
        if (half.count() == 0) continue;
        copies.push_back(copy(detail::part_of(arrays_.at(number), half), blocks_, on_));
        task.pieces.push_back({{number, half}, copies.back()});
      }
    }
    return work(std::move(task));
  }

  message run_pass(const detail::part_rules& rules, std::optional<dtype> type, const cluster::tracer& trace) {
    if (!rules.has_last_grid) cut(rules);
    message found;
    if (type) {
      const array stage(*type, rules.domain);
      for (const box& part : parts_) {
        const const_view place = detail::part_of(stage, part);
        copy(work_on(part, trace)->block().value(),
             view(const_cast<void*>(place.data()), *type, part.extent, place.strides()), on_);
      }
      arrays_.emplace(1 + std::ssize(earlier_), stage);
    } else {
      detail::cluster_task merging;
      for (const box& part : parts_) merging.messages.push_back(work_on(part, trace)->found());
      found = work(std::move(merging))->found();
    }
    earlier_.push_back({rules.domain, found});
    return found;
  }

  call job_;
  executor on_;
  location blocks_;
  random_source& random_;
  std::map<std::int64_t, array> arrays_;
  std::vector<box> parts_;
  std::vector<detail::pass_record> earlier_;
};

class clusters : public everywhere {
 protected:
  /// Smooth blobs, as "zyx".
  array blobs() {
    const array noise(dtype::u16, {5, 40, 70});
    std::generate_n(static_cast<std::uint16_t*>(noise.data()), noise.size(), [&] { return random() % 4096; });
    return gaussian(image_view(noise), {.sigma = {1, 2, 2}}, plain_cpu()).samples();
  }
};
TILEWAVE_RUN_EVERYWHERE(clusters);

TEST_P(clusters, an_image_has_the_bits_of_one_machine) {
  for (const char* const recipe :
       {"median-filter --size 3 stretch --percentiles 5,95", "warp --rotate 25 resize --scale 0.6 clahe",
        "project --op median", "threshold otsu fill-holes label expand-labels 2 --spacing 1",
        "threshold otsu distance --spacing 2,1,1", "threshold otsu split-objects filter-objects --min-pixels 40"}) {
    SCOPED_TRACE(recipe);
    const array input = blobs();
    const pipeline steps = parse_recipe(recipe);
    const auto job = [&](const std::shared_ptr<cluster>& workers, const executor& on) {
      detail::leave_on_workers(*workers, steps(detail::input_of(workers, 0, lazy(image_view(input)))), on);
    };
    const small_cluster done(input, job, device(), any_location(), random);
    EXPECT_EQ(values_of(done.last_stage()), values_of(steps(image_view(input), plain_cpu()).samples()));
  }
}

TEST_P(clusters, a_table_has_the_bits_of_one_machine) {
  const pipeline steps = parse_recipe(
      "divide 7 --dtype f32 as real threshold 305 label measure --intensity @real --columns "
      "default,median,major_axis");
  for (const location blocks : {home(), location::host()}) {
    const array input = blobs();
    std::optional<table> found;
    const auto job = [&](const std::shared_ptr<cluster>& workers, const executor& on) {
      found = steps.tabulate(detail::input_of(workers, 0, lazy(image_view(input))), on);
    };
    const small_cluster done(input, job, device(), blocks, random);
    const table expected = steps.tabulate(lazy(image_view(input)), plain_cpu());
    ASSERT_GT(expected.rows(), 2);
    for (const table_column& column : expected.columns())
      EXPECT_EQ(values_of(found.value().numbers(column.name)), values_of(expected.numbers(column.name))) << column.name;
  }
}

}  // namespace
}  // namespace tilewave::testing
