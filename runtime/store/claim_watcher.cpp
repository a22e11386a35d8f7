#include "store/claim_watcher.hpp"

#include <algorithm>
#include <utility>

#include "os/directory.hpp"

namespace kernkeep::inline v1::store {
namespace {

// When a kernel does not compile, or the disk is full, ten thousand ranks must not find that out
// one after another.
constexpr int most_holders = 3;

}  // namespace

ClaimWatcher::ClaimWatcher(const Directory& directory, std::string entry, const Timing& timing)
    : directory_(&directory), entry_(std::move(entry)), timing_(&timing) {}

std::unique_ptr<Claim> ClaimWatcher::try_acquire() {
  // Taken before the read, so that a read which an outage holds up cannot use up the holder's
  // lease.
  const auto now = os::Clock::now();
  const auto interval = std::min<os::Clock::duration>(timing_->heartbeat, waited()) / 2;
  if (first_seen_ && now - last_read_ < interval) return nullptr;
  last_read_ = now;

  std::optional<std::string> text = first_seen_ ? read() : std::nullopt;
  if (!text) {
    if (auto claim = Claim::try_acquire(*directory_, entry_, *timing_)) return claim;
    text = read();
  }
  note_text(text.value_or(""), os::Clock::now());
  const bool abandoned =
      now - last_change_ >= timing_->lease || (record_ && record_->holder_is_dead());
  return abandoned ? take_over() : nullptr;
}

/// A claim that cannot be read counts as one without a heartbeat.
std::optional<std::string> ClaimWatcher::read() const {
  try {
    return read_claim(directory_->path_of(claim_file(entry_)));
  } catch (const os::Failure&) {
    return "";
  }
}

/// Life is a change in the text, timed by our own clock. Hosts' clocks differ, and NFS can show an
/// old time stamp for most of a minute, but opening a file always shows its latest contents.
void ClaimWatcher::note_text(const std::string& text, os::Clock::time_point now) {
  if (first_seen_ && text == text_) return;
  if (!first_seen_) first_seen_ = now;
  last_change_ = now;
  removal_right_.reset();
  text_ = text;
  record_ = ClaimRecord::parse(text);
  if (record_ && std::exchange(last_token_, record_->token) != record_->token) ++holders_;
}

std::unique_ptr<Claim> ClaimWatcher::take_over() {
  // Every waiter gets here at about the same time, and a slow one would remove the claim that a
  // quick one has just made. So they first compete for a claim that is named after what they saw.
  // It needs its heartbeat: NFSv4 can hold up the removal until it has given up on the old holder.
  if (!removal_right_) {
    removal_right_ = std::make_unique<ClaimWatcher>(
        *directory_, entry_file("take-over", Key::of(entry_ + '\n' + text_)), *timing_);
  }
  const std::unique_ptr<Claim> right = removal_right_->try_acquire();
  if (!right) return nullptr;
  if (read().value_or("") != text_) return nullptr;
  directory_->remove(claim_file(entry_));
  if (record_) {
    const os::ScopedRemoval half_written(
        directory_->path_of(temporary_file(entry_, record_->token)));
  }
  return Claim::try_acquire(*directory_, entry_, *timing_);
}

bool ClaimWatcher::is_futile() const noexcept { return holders_ > most_holders; }

os::Clock::duration ClaimWatcher::waited() const {
  return first_seen_ ? os::Clock::now() - *first_seen_ : os::Clock::duration::zero();
}

std::string ClaimWatcher::holder() const {
  return record_ ? record_->holder() : "an unknown process";
}

}  // namespace kernkeep::inline v1::store
