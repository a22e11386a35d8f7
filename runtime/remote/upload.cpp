#include "remote/upload.hpp"

#include <utility>

#include "os/call.hpp"

namespace kernkeep::inline v1::remote {
namespace {

constexpr int most_conditional_writes = 3;

}  // namespace

Upload::Upload(Remotes& remotes, std::string name, std::optional<RemoteClaim> claim)
    : remotes_(&remotes),
      name_(std::move(name)),
      claim_(std::move(claim)),
      result_(std::async(std::launch::async, [this] { return run(); })) {}

Upload::~Upload() {
  release();
  if (result_.valid()) result_.wait();
}

void Upload::publish(std::string entry, bool replaces) {
  const std::scoped_lock lock(mutex_);
  entry_ = std::move(entry);
  replaces_ = replaces;
  is_built_ = true;
  changed_.notify_one();
}

void Upload::release() {
  const std::scoped_lock lock(mutex_);
  is_built_ = true;
  changed_.notify_one();
}

Answer Upload::run() {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, heartbeat, [&] { return is_built_; })) {
    lock.unlock();
    os::best_effort([&] { beat(); });
    lock.lock();
  }
  lock.unlock();
  Answer answer{.name = name_};
  try {
    if (entry_) answer.kind = write_entry();
  } catch (const Trouble& trouble) {
    // Even if the trouble is no news: a heartbeat may have met it, and those report nothing.
    const bool unreported = claim_ && trouble.kind == Trouble::Kind::known;
    note_trouble(answer, unreported ? Trouble(Trouble::Kind::outage, trouble.what()) : trouble);
  }
  if (answer.kind == Answer::Kind::nothing) os::best_effort([&] { rewrite_claim(nullptr); });
  return answer;
}

void Upload::beat() {
  if (!claim_) return;
  std::optional<store::ClaimRecord> local;
  if (!claim_->local_path.empty()) {
    os::best_effort([&] {
      local = store::ClaimRecord::parse(store::read_claim(claim_->local_path).value_or(""));
    });
  }
  if (local && local->token == claim_->record.token) {
    if (std::exchange(local_beat_, local->beat) == local->beat) return;
    claim_->record.awaited = local->awaited;
  }
  ++claim_->record.beat;
  rewrite_claim(&claim_->record);
}

void Upload::rewrite_claim(const store::ClaimRecord* record) {
  if (!claim_) return;
  auto version = remotes_->write_claim(name_, record, claim_->version);
  if (!version) {
    // An earlier write of ours may have taken effect, though its answer was lost.
    const Occupant occupant = remotes_->inspect_own(name_);
    if (occupant.holder && occupant.holder->token == claim_->record.token) {
      version = remotes_->write_claim(name_, record, occupant.version);
    }
  }
  if (version) {
    claim_->version = *version;
  } else {
    claim_.reset();
  }
}

Answer::Kind Upload::write_entry() {
  if (claim_ && remotes_->write_entry(name_, *entry_, claim_->version)) {
    return Answer::Kind::uploaded;
  }
  // Whatever is there but a sound entry gives way: another's claim, or what a stranger has put.
  for (int tries = 0;; ++tries) {
    const Occupant occupant = remotes_->inspect_own(name_);
    if (occupant.entry && (!replaces_ || occupant.entry == entry_)) return Answer::Kind::entry;
    const bool insists = tries == most_conditional_writes;
    if (remotes_->write_entry(name_, *entry_, insists ? Expected::anything() : occupant.version) ||
        insists) {
      return Answer::Kind::uploaded;
    }
  }
}

}  // namespace kernkeep::inline v1::remote
