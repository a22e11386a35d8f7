#include "remote/claims.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

namespace kernkeep::inline v1::remote {
namespace {

/// As in a cache directory: machines must not find out in turn that a kernel does not compile.
constexpr int most_holders = 3;
constexpr int most_lost_races = 4;
constexpr std::size_t most_uploads = 32;

/// The host's threads, once for each claim that one holds in any session.
class Claimants {
 public:
  void add(const std::string& thread) {
    const std::scoped_lock lock(mutex_);
    threads_.insert(thread);
  }
  void remove(const std::string& thread) {
    const std::scoped_lock lock(mutex_);
    threads_.extract(thread);
  }
  std::size_t count(const std::string& thread) {
    const std::scoped_lock lock(mutex_);
    return threads_.count(thread);
  }

 private:
  std::mutex mutex_;
  std::multiset<std::string> threads_;
};

Claimants claimants;

}  // namespace

Claims::~Claims() {
  for (const auto& [name, held] : held_) {
    claimants.remove(held.thread);
    held.upload->release();
  }
}

bool Claims::Watch::is_alive(const store::ClaimRecord& holder) {
  // Only a higher beat counts, so that nobody can keep a claim alive with old copies of it.
  if (holder.token != token || holder.beat > beat) {
    if (std::exchange(token, holder.token) != holder.token) ++holders;
    beat = holder.beat;
    last_change = os::Clock::now();
  }
  return os::Clock::now() - last_change < lease;
}

bool Claims::may_wait(const Watch& watch, const RemoteClaim& ours,
                      const std::string& thread) const {
  if (watch.holders > most_holders) return false;
  if (!ours.local_path.empty()) return true;
  // A cycle shows only in local claims, so without one a thread inside another claim never waits.
  const auto here =
      std::ranges::count_if(held_, [&](const auto& each) { return each.second.thread == thread; });
  return std::cmp_equal(claimants.count(thread), here);
}

Answer Claims::claim(const std::string& name, RemoteClaim ours, const std::string& thread) {
  for (int races = 0;; ++races) {
    Sighting seen = remotes_->look_before_claiming(name);
    Answer& answer = seen.answer;
    if (answer.kind == Answer::Kind::entry || held_.contains(name)) return std::move(answer);
    // A claim with our own token is from a write whose answer was lost.
    if (seen.holder && seen.holder->token != ours.record.token &&
        watches_[name].is_alive(*seen.holder)) {
      if (may_wait(watches_[name], ours, thread)) {
        answer.kind = Answer::Kind::claim;
        answer.content = seen.holder->text();
        answer.place = remotes_->buckets().front().address().url;
      }
      return std::move(answer);
    }
    if (!seen.own || races == most_lost_races) return std::move(answer);
    try {
      const auto version = remotes_->write_claim(name, &ours.record, *seen.own);
      if (!version) continue;
      ours.version = *version;
      held_[name] = {std::make_unique<Upload>(*remotes_, name, std::move(ours)), thread};
      claimants.add(thread);
    } catch (const Trouble& trouble) {
      note_trouble(answer, trouble);
    }
    return std::move(answer);
  }
}

std::unique_ptr<Upload> Claims::take(const std::string& name) {
  const auto node = held_.extract(name);
  if (!node) return nullptr;
  claimants.remove(node.mapped().thread);
  return std::move(node.mapped().upload);
}

void Claims::publish(const std::string& name, std::string entry, bool replaces) {
  if (!remotes_->is_written()) return;
  std::unique_ptr<Upload> upload = take(name);
  if (!upload) upload = std::make_unique<Upload>(*remotes_, name, std::nullopt);
  upload->publish(std::move(entry), replaces);
  finish_later(std::move(upload));
}

void Claims::release(const std::string& name) {
  std::unique_ptr<Upload> upload = take(name);
  if (!upload) return;
  upload->release();
  finish_later(std::move(upload));
}

void Claims::finish_later(std::unique_ptr<Upload> upload) {
  under_way_.push_back(std::move(upload));
  if (under_way_.size() > most_uploads) finish_oldest();
}

void Claims::finish_oldest() {
  const std::unique_ptr<Upload> oldest = std::move(under_way_.front());
  under_way_.pop_front();
  finished_.push_back(oldest->wait());
}

std::vector<Answer> Claims::flush() {
  while (!under_way_.empty()) finish_oldest();
  return std::exchange(finished_, {});
}

}  // namespace kernkeep::inline v1::remote
