#include "engine/context.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/fail.hpp"
#include "core/host.hpp"
#include "engine/cluster.hpp"
#include "engine/cutter.hpp"
#include "engine/fault.hpp"
#include "engine/gpu_gain.hpp"
#include "engine/new_pages.hpp"

namespace tilewave::detail {
namespace {

using clock = std::chrono::steady_clock;
using choice = executor::state::choice;

constexpr i64 small_staging = 64 * kib;

/// Nanoseconds of one core's arithmetic, and some milliseconds of a GPU's: enough to hide the gap after a wait.
constexpr double most_enqueued_cost = 1e9;

/// The address of memory in a dry call. Nothing reads it.
alignas(64) std::byte nowhere{};

}  // namespace

context::context(const executor& on, bool is_dry) : settings_(executor::state::of(on)), is_dry_(is_dry) {}

context::context(const context& real, as_trial) : settings_(real.settings_), is_dry_(true), trial_gain_(0) {}

void context::abandon() noexcept {
  try {
    wait_for_primary();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the call is already throwing
  }
}

queue& context::primary(int gpu_number) {
  if (primary_ && primary_gpu_ != gpu_number) {
    fail("the arrays of one call are on gpu:{} and gpu:{}. Copy them to one GPU.", primary_gpu_, gpu_number);
  }
  if (!primary_) {
    primary_ = require_gpu(gpu_number).lease_queue(allocator(), settings_.options.stream);
    settings_.note_gpu(gpu_number);
  }
  primary_gpu_ = gpu_number;
  primary_is_busy_ = true;
  return *primary_;
}

void context::wait_for_primary() {
  if (std::exchange(primary_is_busy_, false)) primary_->finish();
}

void context::finish() {
  if (may_enqueue_) primary_is_busy_ = false;
  wait_for_primary();
}

void context::launch_at(location where, const kernel_call& call) {
  if (where.is_gpu()) {
    primary(where.gpu).launch(call);
  } else {
    call.on_cpu(call.arguments);
  }
}

temporary context::allocate(dtype type, const shape& lengths, location where) {
  if (is_dry()) return {{const_view(&nowhere, type, lengths), where}, nullptr};
  check_size(lengths, type);
  auto memory = allocate_on(where.is_gpu() ? &primary(where.gpu) : nullptr, lengths.count() * size_of(type));
  return {{const_view(memory.get(), type, lengths), where.is_gpu() ? where : location::host()}, memory};
}

temporary context::allocate_zeros(i64 bytes, location where) {
  if (where.is_gpu() && !is_dry()) {
    const auto memory = primary(where.gpu).allocate(bytes, true);
    return {{const_view(memory.get(), dtype::u8, {bytes}), where}, memory};
  }
  // Real memory in a dry call too, because the host goes on to read it.
  const auto memory = allocate_host(bytes);
  std::memset(memory.get(), 0, static_cast<std::size_t>(bytes));
  return {{const_view(memory.get(), dtype::u8, {bytes}), location::host()}, memory};
}

array context::new_array(dtype type, const shape& lengths, location where) const {
  if (!where.is_gpu()) return {type, lengths, where};
  check_size(lengths, type);
  if (settings_.array_on_stream) return settings_.array_on_stream(type, lengths, where.gpu);
  const gpu::lease device = require_gpu(where.gpu).lease_queue(allocator(), settings_.options.stream);
  const std::shared_ptr<std::byte> memory = device->allocate_lasting(lengths.count() * size_of(type));
  return {view(memory.get(), type, lengths), memory};
}

temporary context::copy_near_output(const temporary& figures, const const_view& output) {
  if (!may_enqueue_ || figures.where.is_gpu()) return figures;
  const location where = stored::find(output).where;
  return where.is_gpu() && (!primary_ || primary_gpu_ == where.gpu) ? copy_to(figures, where) : figures;
}

temporary context::copy_to(const temporary& source, location where) {
  if (is_within_reach(source.where, where)) return source;
  const i64 bytes = source.elements.size() * size_of(source.elements.type());
  temporary copy = is_dry() ? allocate_zeros(bytes, where) : allocate(dtype::u8, {bytes}, where);
  copy.elements = const_view(copy.bytes(), source.elements.type(), source.elements.shape());
  if (is_dry()) return copy;
  const location device = where.is_gpu() ? where : source.where;
  pass_state pass([] {});
  lane mover(pass, {.where = device,
                    .device = &primary(device.gpu),
                    .is_primary = true,
                    .only_enqueues = may_enqueue_,
                    .staging = std::clamp(bytes, small_staging, 4 * mib)});
  if (where.is_gpu()) {
    mover.upload(copy.bytes(), source.bytes(), bytes);
  } else {
    mover.download(copy.bytes(), source.bytes(), bytes);
    primary_is_busy_ = false;
  }
  return copy;
}

report_fault_kernel context::deferral(std::string_view operation, const u64* code) {
  report_fault_kernel report{.code = code, .report = settings_.deferred_fault()};
  report.named.ticket = report.report->ticket;
  operation.copy(report.named.operation, sizeof report.named.operation - 1);
  return report;
}

void context::report_fault(std::string_view operation, const temporary& code) {
  if (may_enqueue_ && code.where.is_gpu()) {
    launch_at(code.where, deferral(operation, reinterpret_cast<const u64*>(code.bytes())));
  } else {
    throw_if_fault(operation, *reinterpret_cast<const u64*>(on_host(code).bytes()));
  }
}

void context::report_fault(lane& on, std::string_view operation, const u64* code) {
  if (may_enqueue_ && on.is_primary()) return on.launch(deferral(operation, code));
  const auto found = on.read<u64>(code);
  if (found == 0) return;
  on.wait_for_earlier_chunks();
  throw_if_fault(operation, found);
}

i64 context::host_budget() const { return settings_.host_memory() - host_reserved_; }

i64 context::gpu_budget(int gpu_number, i64 wanted) const {
  const i64 allowed = settings_.options.memory > 0 ? settings_.options.memory - gpu_reserved_ : max_array_bytes;
  // Asking the driver takes longer than a small job does.
  if (wanted <= mib) return allowed;
  if (const i64 kept = require_gpu(gpu_number).kept_memory(); wanted <= kept && !allocator()->allocate)
    return std::min(allowed, kept);
  // The caller's allocator may be a pool that holds all of the card, and cannot be asked how much of that is free.
  const i64 least = allocator()->allocate ? (settings_.options.memory > 0 ? allowed : gib) : 0;
  return std::min(allowed, std::max(least, require_gpu(gpu_number).free_memory() / 5 * 4));
}

std::shared_ptr<void> context::reserve(i64 bytes, location where) {
  if (bytes > (where.is_gpu() ? gpu_budget(where.gpu, 2 * bytes) : host_budget()) / 2) return nullptr;
  i64& reserved = where.is_gpu() ? gpu_reserved_ : host_reserved_;
  reserved += bytes;
  return {&reserved, [bytes](i64* total) { *total -= bytes; }};
}

bool context::has_room(int gpu_number) const {
  gpu& device = require_gpu(gpu_number);
  // A pool grows in steps of tens of MiB, and the driver needs some for the kernels that it loads.
  return allocator()->allocate || device.kept_memory() >= 16 * mib || device.free_memory() >= 128 * mib;
}

// The answer is kept, so that the passes of a call agree.
const std::vector<int>& context::open_choice() const {
  if (open_choice_) return *open_choice_;
  const bool needs_gpu = settings_.device == choice::any_gpus;
  const std::vector<int> usable = usable_gpus();
  if (needs_gpu && usable.size() == 1) return open_choice_.emplace(usable);
  std::vector<int> chosen = usable;
  std::erase_if(chosen, [&](int number) { return !has_room(number); });
  return open_choice_.emplace(needs_gpu && chosen.empty() ? usable : chosen);
}

bool context::repays_start(double gain) const {
  constexpr double least_gain_to_foresee = 5e6;  // Planning twice takes a small part of this.
  const double wanted = cuda_start_time - forgone_gains();
  if (gain > wanted || current_platform().is_started()) return true;
  if (!foreseen_gain_ && all_passes_ != nullptr && gain > least_gain_to_foresee) {
    context trial(*this, as_trial{});
    try {
      (*all_passes_)(trial);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the call itself meets it in its turn
    }
    foreseen_gain_ = trial.trial_gain_.value_or(0) + forgone_gains();
  }
  return foreseen_gain_.value_or(0) > cuda_start_time;
}

std::vector<int> context::choose_gpus(const demand& whole) const {
  if (trial_gain_ || settings_.device == choice::cpu || whole.data.needs_cpu || whole.data.is_on_workers) return {};
  const std::vector<int>& named = settings_.gpus;
  if (whole.data.gpu && (named.empty() || std::count(named.begin(), named.end(), *whole.data.gpu) > 0)) {
    return {*whole.data.gpu};
  }
  if (settings_.device == choice::named_gpus) return named;
  if (settings_.device == choice::any_gpus) return open_choice();
  const double gain = gpu_gain(whole, threads());
  return gain > 0 && repays_start(gain) ? open_choice() : std::vector<int>{};
}

plan context::make_plan(const job& work) {
  const demand on_host = survey(work, work.domain, location::host());
  if (on_host.data.is_on_workers) refuse_whole_on_workers(work.name);
  resources limits{.gpus = choose_gpus(on_host),
                   .threads = settings_.options.threads,
                   .host_memory = host_budget(),
                   .gpu_memory = max_array_bytes};
  if (limits.gpus.empty()) {
    plan planned = detail::make_plan(work, limits, on_host);
    if (settings_.device == choice::automatic && !on_host.data.needs_cpu)
      planned.forgone_gain = std::max(gpu_gain(on_host, threads()), 0.0);
    return planned;
  }
  for (const int number : limits.gpus) {
    const demand whole = survey(work, work.domain, location::on_gpu(number));
    limits.gpu_memory = std::min(limits.gpu_memory, gpu_budget(number, whole.memory.buffers + whole.memory.tables));
  }
  try {
    return detail::make_plan(work, limits);
  } catch (const out_of_memory&) {
    if (settings_.device != choice::automatic || on_host.data.gpu) throw;
  }
  limits.gpus.clear();
  return detail::make_plan(work, limits, on_host);
}

void context::run(const job& work, const plan& planned) {
  if (trial_gain_) {
    *trial_gain_ += planned.forgone_gain;
    return;
  }
  const auto& on_pass = settings_.options.on_pass;
  const bool is_watched = on_pass || settings_.options.on_progress;
  pass_bytes_ = is_watched ? survey(work, work.domain, location::host()).effort.traffic : 0;
  const auto start = on_pass ? clock::now() : clock::time_point{};
  if (!is_dry() && planned.chunks > 0) run_lanes(work, planned);
  if (!is_dry() && planned.forgone_gain > 0) forgo_gain(planned.forgone_gain);
  for (const std::string& text : inputs_.take_new_notes()) note(text);
  if (!on_pass) return;
  wait_for_primary();
  const int devices = std::max(static_cast<int>(planned.gpus.size()), 1);
  on_pass({.name = work.name,
           .device = planned.gpus.empty() ? "cpu" : fmt::format("gpu:{}", fmt::join(planned.gpus, ",")),
           .chunk = planned.chunk,
           .chunks = planned.chunks,
           .lanes = planned.lanes,
           .memory = planned.lane_memory * divide_up(planned.lanes, devices) + planned.one_chunk.memory.tables,
           .bytes = pass_bytes_,
           .seconds = is_dry() ? 0 : std::chrono::duration<double>(clock::now() - start).count(),
           .is_estimate = is_guessing_});
}

void context::finish_callers_stream(const plan& planned) {
  if (!settings_.options.stream) return;
  for (const std::optional<int> number : {planned.one_chunk.data.gpu, current_platform().current_gpu()}) {
    if (number) settings_.note_gpu(*number);
  }
  for (const int number : planned.gpus) settings_.note_gpu(number);
  settings_.finish_stream();
}

void context::keep_pace(lane& worker, double chunk_cost) {
  if (!settings_.options.on_progress || (may_enqueue_ && !settings_.is_always_waited_for)) return;
  enqueued_cost_ += chunk_cost;
  if (enqueued_cost_ < most_enqueued_cost) return;
  enqueued_cost_ = 0;
  worker.finish();
}

void context::run_lanes(const job& work, const plan& planned) {
  const bool resident = planned.is_resident();
  if (!resident) {
    wait_for_primary();
    finish_callers_stream(planned);
  }
  pass_state pass([this] { poll(); });
  pass.is_large = planned.one_chunk.effort.traffic * planned.chunks > 32 * mib && !planned.one_chunk.data.has_files;
  pass_name_ = work.name;
  chunks_ = planned.chunks;
  chunks_done_ = 0;
  members_ = &pass.members;
  current_platform().begin_range(work.name);
  const auto forget = [](context* self) {
    current_platform().end_range();
    self->members_ = nullptr;
    self->pass_name_ = {};
  };
  const std::unique_ptr<context, decltype(forget)> forget_pass(this);

  // A GPU's lanes touch pages while they wait for the link, and a file may yet prove shorter than it claims.
  const bool touches_first = planned.lanes > 1 && planned.gpus.empty() && !planned.one_chunk.data.has_files;
  new_pages pages(touches_first ? work.untouched : std::span<std::byte>{});
  std::atomic<i64> next_chunk{0};
  pass.members.run(planned.lanes, !planned.gpus.empty(), [&](int number) {
    if (number == 0) poll();
    while (!pages.touch_next()) number == 0 ? poll() : pass.members.check();
    i64 chunk = next_chunk++;
    if (chunk >= planned.chunks) return;
    lane::setup setup{.allocator = allocator(),
                      .is_primary = resident,
                      .only_enqueues = resident && may_enqueue_,
                      .takes_notes = settings_.options.on_note != nullptr,
                      .memory = planned.lane_memory,
                      .staging = resident ? std::max(planned.staging, small_staging) : planned.staging,
                      .state_bytes = work.state_bytes};
    gpu::lease leased;
    if (!planned.gpus.empty()) {
      setup.where = location::on_gpu(planned.gpus[static_cast<std::size_t>(number) % planned.gpus.size()]);
      if (!resident) leased = require_gpu(setup.where.gpu).lease_queue(allocator());
      setup.device = resident ? &primary(setup.where.gpu) : leased.get();
    }
    lane worker(pass, setup);
    for (; chunk < planned.chunks; chunk = next_chunk++) {
      pass.members.check();
      const lane::scope buffers(worker);
      worker.begin_chunk(chunk);
      work.work(worker, planned.chunk_at(chunk, work.domain));
      // Waiting here shares the chunks out by the devices' real speeds, and keeps cancelling prompt.
      resident ? keep_pace(worker, planned.one_chunk.effort.arithmetic) : worker.finish();
      // No lane runs far ahead of an ordered sink, which bounds what that holds back.
      if (planned.one_chunk.access.writes_in_order) worker.wait_for_earlier_chunks();
      pass.retire(chunk);
      chunks_done_.fetch_add(1, std::memory_order_relaxed);
      if (number == 0) poll();
    }
    if (work.finish) work.finish(worker);
  });
  for (const std::string& text : pass.notes) {
    if (lane_notes_.insert(text).second) note(text);
  }
}

void context::poll() {
  if (const crew* members = members_) members->check();
  const auto& on_progress = settings_.options.on_progress;
  if (!on_progress || trial_gain_) return;
  if (std::this_thread::get_id() == caller_ && clock::now() >= next_poll_) {
    const auto done = static_cast<i64>(i128{pass_bytes_} * chunks_done_ / chunks_);
    if (!on_progress(pass_name_.empty() ? progress{"waiting"} : progress{pass_name_, done, pass_bytes_})) {
      is_cancelled_ = true;
    }
    next_poll_ = clock::now() + std::chrono::milliseconds(10);
  }
  if (is_cancelled_) fail<cancelled>("cancelled.");
}

void context::note(std::string_view text) const {
  // The client has told what a worker only replays.
  if (trial_gain_ || (workers_ != nullptr && workers_->is_worker())) return;
  if (settings_.options.on_note) settings_.options.on_note(escaped(text));
}

}  // namespace tilewave::detail
