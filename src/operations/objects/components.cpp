// Each chunk is a stretch of words in C order, and numbers its own pieces after those of the chunks before it. The
// words at its start then unite their pieces with earlier ones, and the least piece of an object gives it its place.

#include "operations/objects/components.hpp"

#include <numeric>

#include "engine/cluster.hpp"
#include "engine/rearrange.hpp"
#include "kernels/components.hpp"
#include "operations/arrays/permute.hpp"
#include "operations/objects/tables.hpp"

namespace tilewave::detail {
namespace {

/// Nanoseconds on one core.
constexpr double word_time = 3;
constexpr double run_time = 15;

class component_finder {
 public:
  component_finder(context& call, const checker& check, const packed_runs& runs)
      : call_(call),
        check_(check),
        runs_(runs),
        domain_(runs.word_firsts->lengths()),
        room_(make_spool(call, dtype::u32, {runs.count}, runs.words->survey_whole())) {}

  components run() && {
    if (runs_.count == 0) return {runs_, room_.contents};
    const plan chunks = find_pieces();
    if (chunks.chunks == 1 || chunks.chunk.count() >= product(domain_, 1, 4)) return {runs_, room_.contents, pieces_};

    check_room(call_, check_, pieces_, sizeof(u32));
    const temporary forest = call_.allocate(dtype::u32, {pieces_}, location::host());
    auto* const parents = reinterpret_cast<u32*>(forest.bytes());
    if (!call_.is_dry()) std::iota(parents, parents + pieces_, 0);
    join_pieces(chunks, parents);
    const i64 count = call_.is_dry() ? 1 : number_trees(parents, pieces_);
    store_over(*looked_up(call_, check_, room_.contents, memory_node(forest)));
    return {runs_, room_.contents, count};
  }

 private:
  /// Each stretch of pieces is read before its objects take its place.
  void store_over(const node& objects) const {
    call_.run(
        {.name = objects.label(),
         .domain = objects.lengths(),
         .survey =
             [&](const shape& extent, demand& need) {
               objects.survey_fetch(extent, need);
               room_.output->survey_output(extent, need);
             },
         .work = [&](lane& on, const box& region) { room_.output->close(on, region, objects.fetch(on, region)); }});
  }

  [[nodiscard]] double time_for(i64 words) const {
    return static_cast<double>(words) *
           (word_time + run_time * static_cast<double>(runs_.count) / static_cast<double>(domain_.count()));
  }

  /// Its `firsts` has one more, for the runs in its last word.
  [[nodiscard]] run_span read_span(needs need, i64 first, i64 count) const {
    return {read_as<u32>(need, *runs_.word_list, {{first, 0}, {count, runs_.grid.planes()}}),
            read_as<i64>(need, *runs_.firsts, {{first}, {count + 1}}), first};
  }

  [[nodiscard]] find_pieces_kernel supply_finder(needs need, i64 first, i64 words) const {
    const i64 most = runs_.most_in(words);
    return {.grid = runs_.grid,
            .span = read_span(need, first, words),
            .words = words,
            .forest = need.scratch<u32>(most >> 31 == 0 ? most : max_array_bytes),
            .ranks = need.scratch<u32>(find_pieces_kernel::rank_words(most))};
  }

  plan find_pieces() {
    const auto survey = [&](const shape& extent, demand& need) {
      static_cast<void>(supply_finder(need, 0, extent.count()));
      const i64 traffic = need.effort.traffic;
      room_.output->survey_output({runs_.most_in(extent.count())}, need);
      need.effort.traffic = traffic + 4 * static_cast<i64>(i128{runs_.count} * extent.count() / domain_.count());
      need.effort.arithmetic += time_for(extent.count());
      need.access.joins_chunks = true;
    };
    const auto work = [&](lane& on, const box& region) {
      find_pieces_kernel finder = supply_finder(on, flat_index(region.origin, domain_), region.count());
      const bool is_all = region.extent == domain_;
      finder.first_run = is_all ? 0 : on.read<i64>(finder.span.firsts);
      finder.runs = is_all ? runs_.count : on.read<i64>(finder.span.firsts + finder.words) - finder.first_run;
      if (finder.runs > 0) on.launch(finder);
      const i64 found = finder.runs > 0 ? on.read<u32>(finder.ranks) : 0;
      i64 earlier = 0;
      on.in_order([&] {
        earlier = std::exchange(pieces_, pieces_ + found);
        first_runs_.push_back(finder.first_run);
      });
      check_room(call_, check_, earlier + found, 0);
      if (finder.runs == 0) return;
      const box own{{finder.first_run}, {finder.runs}};
      std::byte* const into = room_.output->open(on, own);
      on.launch(number_pieces_kernel{finder, static_cast<u32>(earlier), reinterpret_cast<u32*>(into)});
      room_.output->close(on, own, into);
    };
    const job pass{.name = runs_.name, .domain = domain_, .survey = survey, .work = work};
    plan planned = call_.make_plan(pass);
    call_.run(pass, planned);
    if (call_.is_dry()) pieces_ = 1;
    return planned;
  }

  [[nodiscard]] join_pieces_kernel supply_joiner(needs need, i64 first, i64 words) const {
    join_pieces_kernel joiner{.grid = runs_.grid, .first_word = first, .words = words};
    for (int row = -1; row < runs_.grid.earlier_rows(); ++row) {
      // A row's links are left out if it starts before its span, as it does before the first word of all.
      const box some =
          need.within({{first + (row < 0 ? 0 : runs_.grid.offset_of(row)) - 1}, {words + 2}}, {domain_.count()});
      if (some.count() <= 0) continue;
      const run_span span = read_span(need, some.origin[0], some.count());
      const i64 first_run = need.is_survey() ? 0 : span.firsts[0];
      const i64 runs = need.is_survey() ? runs_.most_in(some.count()) : span.firsts[some.count()] - first_run;
      joiner.spans[row + 1] = {span, read_as<u32>(need, *room_.contents, {{first_run}, {runs}}), first_run};
    }
    return joiner;
  }

  void join_pieces(const plan& chunks, u32* parents) const {
    const i64 reach = (domain_[1] > 1 ? domain_[2] + 1 : 1) * domain_[3] + 1;
    const auto survey = [&](const shape& extent, demand& need) {
      const chunk_effort before = need.effort;
      static_cast<void>(supply_joiner(need, 0, extent[1]));
      need.effort.arithmetic += time_for(extent[1]);
      need.effort.repeat_since(before, static_cast<double>(extent[0]));
      need.data.needs_cpu = true;
    };
    const auto work = [&](lane& on, const box& region) {
      for (i64 number = region.origin[0]; number < region.origin[0] + region.extent[0]; ++number) {
        const lane::scope buffers(on);
        const box chunk = chunks.chunk_at(number + 1, domain_);
        const i64 start = flat_index(chunk.origin, domain_);
        const i64 words = std::min(region.extent[1], chunk.count() - region.origin[1]);
        if (words <= 0) continue;
        join_pieces_kernel joiner = supply_joiner(on, start + region.origin[1], words);
        joiner.chunk_first_run = first_runs_.at(static_cast<std::size_t>(number + 1));
        joiner.parents = parents;
        joiner.on_cpu();
      }
    };
    call_.run({.name = join_labels(runs_.name, "join"),
               .domain = {chunks.chunks - 1, std::min(reach, chunks.chunk.count())},
               .survey = survey,
               .work = work});
  }

  context& call_;
  checker check_;
  const packed_runs& runs_;
  shape domain_;
  spool room_;
  i64 pieces_ = 0;
  std::vector<i64> first_runs_;  ///< Of each chunk.
};

}  // namespace

node_ptr components::painted(context& call, const checker& check, const node_ptr& list, u8 background) const {
  if (!joined) return runs.painted(spooled(call, looked_up(call, check, of_runs, list)), background);
  return evaluated(call, "where(p == 0, background, own)", dtype::u8,
                   {{"p", joined}, {"background", background}, {"own", looked_up(call, check, joined, list)}});
}

node_ptr components::before_volumes(context& call) const {
  if (joined) return starts;
  node_ptr first_runs =
      strided(call, runs.firsts, 0, 0, runs.lengths[0] + 1, product(runs.word_firsts->lengths(), 1, 4), "");
  if (count == 0) return first_runs;
  const node_ptr places = evaluated(call, "min(p, last)", dtype::i64, {{"p", first_runs}, {"last", runs.count - 1}});
  return spooled(call, evaluated(call, "where(p < runs, object - 1, all)", dtype::i64,
                                 {{"p", first_runs},
                                  {"runs", runs.count},
                                  {"object", gathered(call, "label", of_runs, places)},
                                  {"all", count}}));
}

components find_components(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                           joined_by rule, bool is_full) {
  const auto find = [&](const node_ptr& part) {
    return component_finder(call, check, find_runs(call, check, part, test, rule, is_full)).run();
  };
  return is_on_workers(call, *volumes) ? joined_components(call, check, spooled(call, volumes), find) : find(volumes);
}

}  // namespace tilewave::detail
