#include "store/claim.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "os/directory.hpp"
#include "os/fork.hpp"
#include "os/signals.hpp"

namespace kernkeep::inline v1::store {
namespace {

bool names_token(std::string_view text, const Key& token) {
  const auto record = ClaimRecord::parse(text);
  return record && record->token == token;
}

/// Nothing stays open between beats: NFS sends a write on close, and a fork inherits no descriptor.
void beat(const std::string& path, ClaimRecord& record) {
  auto file = os::File::open_to_update(path);
  if (!file || !names_token(file->read(0, longest_claim), record.token)) return;
  ++record.beat;
  file->write(record.text());
  file->close();
}

}  // namespace

class Claim::Heartbeat {
 public:
  Heartbeat(const std::string& path, const ClaimRecord& record, Timing::Period period) {
    const os::BlockedSignals inherited_by_the_thread;
    thread_ = std::thread([this, path, own = record, period]() mutable {
      while (!stops_within(period)) os::best_effort([&] { beat(path, own); });
    });
  }
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;

  ~Heartbeat() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
      stop_.notify_one();  // Under the lock, or Helgrind reports it in every host.
    }
    thread_.join();
  }

 private:
  bool stops_within(Timing::Period period) {
    std::unique_lock lock(mutex_);
    return stop_.wait_for(lock, period, [&] { return stopping_; });
  }

  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::thread thread_;
};

std::unique_ptr<Claim> Claim::try_acquire(const Directory& directory, const std::string& entry,
                                          const Timing& timing) {
  // Made first, to keep short the moment in which the file names no holder.
  const ClaimRecord record = ClaimRecord::of_this_process(new_token());
  std::optional<os::File> file = directory.create(claim_file(entry));
  if (!file) return nullptr;
  ScopedRemoval unfinished(file->path());
  file->write(record.text());
  file->close();
  auto claim = std::make_unique<Claim>(file->path(), record, timing.heartbeat);
  unfinished.keep();
  return claim;
}

Claim::Claim(std::string path, const ClaimRecord& record, Timing::Period heartbeat)
    : path_(std::move(path)), token_(record.token), generation_(os::fork_generation()) {
  // Where no thread can be started, the claim is still good for one lease.
  os::best_effort([&] { heartbeat_ = std::make_unique<Heartbeat>(path_, record, heartbeat); });
}

Claim::~Claim() {
  if (!is_ours()) {
    std::ignore = heartbeat_.release();  // Its thread is the parent's, and may hold its mutex.
    return;
  }
  heartbeat_.reset();
  // A claim that cannot be read is most likely still ours, and leaving it would cost others a
  // lease.
  bool taken_over = false;
  os::best_effort([&] { taken_over = !names_token(read_claim(path_).value_or(""), token_); });
  if (!taken_over) os::best_effort([&] { os::remove_file(path_); });
}

bool Claim::is_ours() const noexcept { return generation_ == os::fork_generation(); }

}  // namespace kernkeep::inline v1::store
