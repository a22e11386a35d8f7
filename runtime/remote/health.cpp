#include "remote/health.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "os/directory.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using namespace std::chrono_literals;

constexpr os::Clock::duration first_probe_pause = 1s;
constexpr os::Clock::duration longest_probe_pause = 1min;
constexpr auto note_lifetime = 1min;
/// A quicker failure, such as a refused connection or wrong credentials, is cheap to meet again.
constexpr auto cost_worth_noting = 900ms;

}  // namespace

Health::Health(std::string url, std::string_view identity, std::function<bool()> probe)
    : url_(std::move(url)),
      note_name_(std::string(store::outage_prefix) + Key::of(identity).hex()),
      probe_(std::move(probe)) {}

std::string Health::note_path() const {
  return cache_.cache_dir.empty() ? "" : fmt::format("{}/{}", cache_.cache_dir, note_name_);
}

/// The first lookup may come before the cache directory exists, and then a later session writes it.
void Health::write_note() {
  if (!owes_note_ || cache_.cache_dir.empty()) return;
  owes_note_ = !os::best_effort([&] { store::append_record(cache_, note_path(), ""); });
}

void Health::share_through(const Settings& cache) {
  const std::scoped_lock lock(mutex_);
  cache_ = cache;
  write_note();
  if (last_answer_ || next_probe_ || cache.cache_dir.empty()) return;
  os::best_effort([&] {
    const auto note = os::info_of(note_path());
    if (note && note->age() < note_lifetime) next_probe_ = os::Clock::now();
  });
}

void Health::require() {
  const std::scoped_lock lock(mutex_);
  if (!next_probe_) return;
  if (os::Clock::now() >= *next_probe_) {
    std::thread([this] { run_probe(); }).detach();
    next_probe_ = os::Clock::time_point::max();
  }
  throw Trouble(Trouble::Kind::known, url_ + " was not asked, since it failed a moment ago");
}

void Health::run_probe() {
  const auto start = os::Clock::now();
  bool is_back = false;
  os::best_effort([&] { is_back = probe_(); });
  if (!is_back) {
    note_outage(os::Clock::now() - start);
    return;
  }
  const std::scoped_lock lock(mutex_);
  last_answer_ = os::Clock::now();
  next_probe_.reset();
  owes_note_ = false;
  if (!cache_.cache_dir.empty()) os::best_effort([&] { os::remove_file(note_path()); });
}

void Health::note_answer() {
  const std::scoped_lock lock(mutex_);
  last_answer_ = os::Clock::now();
}

bool Health::has_answered_since(os::Clock::time_point time) const {
  const std::scoped_lock lock(mutex_);
  return last_answer_ > time;
}

bool Health::note_outage(os::Clock::duration cost) {
  const std::scoped_lock lock(mutex_);
  const bool is_news = !next_probe_;
  // The pause never shrinks: a remote that answers probes, and times out on entries, would
  // otherwise cost a time-out every few seconds.
  if (is_news || next_probe_ == os::Clock::time_point::max()) {
    pause_ = std::clamp(2 * pause_, first_probe_pause, longest_probe_pause);
  }
  next_probe_ = os::Clock::now() + pause_ + 10 * cost;
  owes_note_ = cost >= cost_worth_noting;
  write_note();
  return is_news;
}

}  // namespace kernkeep::inline v1::remote
