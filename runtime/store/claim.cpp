#include "store/claim.hpp"

#include <tuple>
#include <utility>

#include "os/directory.hpp"
#include "os/fork.hpp"

namespace kernkeep::inline v1::store {

std::unique_ptr<Claim> Claim::try_acquire(const Directory& directory, const std::string& entry,
                                          const Timing& timing) {
  // Made first, to keep short the moment in which the file names no holder.
  const ClaimRecord record = ClaimRecord::of_this_process(new_token());
  std::optional<os::File> file = directory.create(claim_file(entry));
  if (!file) return nullptr;
  os::ScopedRemoval unfinished(file->path());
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
    std::ignore = heartbeat_.release();  // Its schedule is the parent's.
    return;
  }
  heartbeat_.reset();
  // A claim that cannot be read is most likely still ours, and leaving it would cost others a
  // lease.
  bool taken_over = false;
  os::best_effort([&] { taken_over = !names_token(read_claim(path_).value_or(""), token_); });
  if (!taken_over) os::best_effort([&] { os::remove_file(path_); });
}

void Claim::announce_wait(const std::vector<Key>& tokens) const {
  if (heartbeat_ && is_ours()) heartbeat_->set_awaited(tokens);
}

bool Claim::is_ours() const noexcept { return generation_ == os::fork_generation(); }

}  // namespace kernkeep::inline v1::store
