#include "turns.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include "signals.hpp"

namespace tilewave::cli {
namespace {

/// A larger image keeps all cores busy by itself.
constexpr std::int64_t most_small_samples = 8 << 20;

/// Of working memory for each sample, with which a job runs as it would with all of the budget.
constexpr std::int64_t room_for_a_sample = 64;

struct outcome {
  std::vector<std::string> notes{};
  std::optional<std::string> error{};
  epilogue rest{};
};

class turn_taker {
 public:
  turn_taker(const request& asked, const std::vector<folder_image>& images, output_claims& outputs, console& user,
             const image_work& work)
      : asked_(asked), images_(images), outputs_(outputs), user_(user), work_(work), on_(user.make_executor(asked)) {}

  std::size_t run() {
    const bool may_share = on_.threads() > 1 && !asked_.explain && !asked_.time && outputs_.are_apart(images_);
    while (reported_ < images_.size()) {
      std::size_t end = reported_;
      while (may_share && end < images_.size() && has_its_folders(images_[end]) && is_small(images_[end])) ++end;
      if (end > reported_ + 1) {
        side_by_side(end);
      } else {
        name_next();
        report(attempt(images_[reported_], on_));
      }
    }
    user_.set_file("", "");
    return failures_;
  }

 private:
  /// A job that fails takes away the folders that it has made, so one that must make any runs alone.
  [[nodiscard]] bool has_its_folders(const folder_image& image) const {
    return std::ranges::all_of(asked_.steps.saved_files(image.file), [](const path& file) {
      return !file.has_parent_path() || is_folder(file.parent_path());
    });
  }

  [[nodiscard]] bool is_small(const folder_image& image) const {
    check_stop();
    try {
      const std::int64_t most = std::min(most_small_samples, on_.memory() / on_.threads() / room_for_a_sample);
      return !image.fault.empty() || inspect(image.file, asked_.input, for_headers_).image.shape.count() <= most;
    } catch (const error&) {
      return true;
    }
  }

  outcome attempt(const folder_image& image, const executor& on) {
    try {
      if (!image.fault.empty()) throw file_error(image.fault);
      std::unique_lock lock(mutex_);
      outputs_.claim(image);
      lock.unlock();
      epilogue rest = work_(image, on);
      lock.lock();
      outputs_.record(image);
      return {.rest = std::move(rest)};
    } catch (const std::exception& problem) {
      return {.error = problem.what()};
    }
  }

  void name_next() {
    check_stop();
    user_.set_file(images_[reported_].file.string(), fmt::format("{}/{}", reported_ + 1, images_.size()));
  }

  void report(const outcome& done) {
    for (const std::string& note : done.notes) user_.note(note);
    if (done.error) {
      check_stop();
      user_.report_error(*done.error);
      ++failures_;
    }
    if (done.rest) done.rest();
    const std::scoped_lock lock(mutex_);
    ++reported_;
    changed_.notify_all();
  }

  /// No lane runs far ahead of the reports, which bounds the results that wait.
  [[nodiscard]] bool has_work(std::size_t end) const {
    return next_ < std::min(end, reported_ + 4 * static_cast<std::size_t>(on_.threads()));
  }

  /// The next image, with `lock` held before and after.
  void take_one(std::unique_lock<std::mutex>& lock, int lanes, const std::stop_token& stop) {
    const std::size_t index = next_++;
    lock.unlock();
    std::mutex noting;
    std::vector<std::string> notes;
    executor_options options = console::options_for(asked_, [&](std::string_view text) {
      const std::scoped_lock held(noting);
      notes.emplace_back(text);
    });
    options.threads = on_.threads() / lanes;
    options.memory = on_.memory() / lanes;
    options.on_progress = [&](const progress&) { return !stop_requested() && !stop.stop_requested(); };
    outcome done = attempt(images_[index], executor(options));
    done.notes = std::move(notes);
    lock.lock();
    waiting_.emplace(index, std::move(done));
    changed_.notify_all();
  }

  void side_by_side(std::size_t end) {
    next_ = reported_;
    const auto lanes = static_cast<int>(std::min(end - next_, static_cast<std::size_t>(on_.threads())));
    std::vector<std::jthread> helpers;
    try {
      while (std::ssize(helpers) + 1 < lanes) {
        helpers.emplace_back([this, end, lanes](const std::stop_token& stop) {
          std::unique_lock lock(mutex_);
          while (changed_.wait(lock, stop, [&] { return has_work(end); }) && !stop.stop_requested())
            take_one(lock, lanes, stop);
        });
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): this thread does what is left
    }
    while (reported_ < end) {
      name_next();
      user_.show_progress({"images"});
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return waiting_.contains(reported_) || has_work(end); });
      if (const auto done = waiting_.extract(reported_)) {
        lock.unlock();
        report(done.mapped());
      } else {
        take_one(lock, lanes, {});
      }
    }
  }

  const request& asked_;
  const std::vector<folder_image>& images_;
  output_claims& outputs_;
  console& user_;
  const image_work& work_;
  executor on_;
  executor for_headers_{{.device = "cpu"}};

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::size_t, outcome> waiting_;
  std::size_t next_ = 0;
  std::size_t reported_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace

std::size_t for_each_image(const request& asked, const std::vector<folder_image>& images, output_claims& outputs,
                           console& user, const image_work& work) {
  return turn_taker(asked, images, outputs, user, work).run();
}

}  // namespace tilewave::cli
