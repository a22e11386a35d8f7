#include "store/heartbeat.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "os/file.hpp"
#include "os/fork.hpp"
#include "os/publication.hpp"
#include "os/signals.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// Nothing stays open between beats: NFS sends a write on close, and a fork inherits no descriptor.
void write_beat(const std::string& path, const ClaimRecord& record) {
  auto file = os::File::open_to_update(path);
  if (!file || !names_token(file->read(0, longest_claim), record.token)) return;
  file->write(record.text());
  file->close();
}

}  // namespace

bool names_token(std::string_view text, const Key& token) {
  const auto record = ClaimRecord::parse(text);
  return record && record->token == token;
}

/// The heartbeats of one process, and their thread. Never destroyed, since that may run at exit.
class Heartbeat::Schedule {
 public:
  static Schedule& of_this_process() {
    static constinit std::atomic<Schedule*> instance{nullptr};
    for (;;) {
      Schedule* const current = os::acquire(instance);
      if (current && current->generation_ == os::fork_generation()) return *current;
      auto fresh = std::make_unique<Schedule>();
      fresh->inherited_ = current;
      if (os::publish(instance, current, fresh.get())) return *fresh.release();
    }
  }

  void add(Heartbeat& heartbeat) {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) {
      const os::BlockedSignals inherited_by_the_thread;
      thread_ = std::thread([this] { run(); });
    }
    heartbeat.due_ = os::Clock::now() + heartbeat.period_;
    by_time_.emplace(heartbeat.due_, &heartbeat);
    changed_.notify_all();  // Under the lock, or Helgrind reports it in every host.
  }

  void remove(Heartbeat& heartbeat) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return beating_ != &heartbeat; });
    by_time_.erase({heartbeat.due_, &heartbeat});
    if (!by_time_.empty()) return;
    std::thread idle = std::move(thread_);
    changed_.notify_all();
    lock.unlock();
    idle.join();
  }

  void set_awaited(Heartbeat& heartbeat, const std::vector<Key>& tokens) {
    const std::scoped_lock lock(mutex_);
    heartbeat.record_.awaited = tokens;
  }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    while (thread_.get_id() == std::this_thread::get_id()) {
      if (by_time_.empty()) {
        changed_.wait(lock);
      } else if (const auto due = by_time_.begin()->first; os::Clock::now() < due) {
        changed_.wait_until(lock, due);
      } else {
        beat_first(lock);
      }
    }
  }

  void beat_first(std::unique_lock<std::mutex>& lock) {
    auto node = by_time_.extract(by_time_.begin());
    Heartbeat& heartbeat = *node.value().second;
    node.value().first = heartbeat.due_ = os::Clock::now() + heartbeat.period_;
    by_time_.insert(std::move(node));
    ++heartbeat.record_.beat;
    ClaimRecord record;
    if (!os::best_effort([&] { record = heartbeat.record_; })) return;

    beating_ = &heartbeat;
    lock.unlock();
    os::best_effort([&] { write_beat(heartbeat.path_, record); });
    lock.lock();
    beating_ = nullptr;
    changed_.notify_all();
  }

  std::uint64_t generation_ = os::fork_generation();
  /// The parent process's, whose lock may belong to a thread that is not here. Never touched again.
  const Schedule* inherited_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::pair<os::Clock::time_point, Heartbeat*>> by_time_;
  const Heartbeat* beating_ = nullptr;
  std::thread thread_;
};

Heartbeat::Heartbeat(std::string path, ClaimRecord record, Timing::Period period)
    : schedule_(&Schedule::of_this_process()),
      path_(std::move(path)),
      period_(period),
      record_(std::move(record)) {
  schedule_->add(*this);
}

Heartbeat::~Heartbeat() { schedule_->remove(*this); }

void Heartbeat::set_awaited(const std::vector<Key>& tokens) {
  schedule_->set_awaited(*this, tokens);
}

}  // namespace kernkeep::inline v1::store
