#include "store/ledger.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "os/directory.hpp"
#include "os/floating_point.hpp"
#include "os/host.hpp"
#include "os/publication.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::size_t longest_reason = 120;

constinit std::atomic<Ledger*> newest_ledger{nullptr};

void append_to_job_record(const Tally& tally) {
  const std::string path = os::variable("KERNKEEP_TALLY");
  if (path.empty()) return;
  if (const auto file = os::File::open_existing_to_append(path)) file->write(tally.line());
}

}  // namespace

Ledger::Ledger(const Settings& settings)
    : settings_{.cache_dir = settings.cache_dir, .shared = settings.shared} {
  if (settings.cache_dir.empty()) return;
  // Fresh pages hold zeros, which is an empty Book.
  void* const memory =
      ::mmap(nullptr, sizeof(Book), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) book_ = static_cast<Book*>(memory);
}

Ledger& Ledger::of(const Settings& settings) {
  std::unique_ptr<Ledger> fresh;
  for (;;) {
    Ledger* const newest = os::acquire(newest_ledger);
    for (Ledger* each = newest; each; each = each->next_) {
      if (each->settings_.cache_dir == settings.cache_dir &&
          each->settings_.shared == settings.shared) {
        if (fresh && fresh->book_) ::munmap(fresh->book_, sizeof(Book));
        return *each;
      }
    }
    if (!fresh) fresh.reset(new Ledger(settings));
    fresh->next_ = newest;
    if (!os::publish(newest_ledger, newest, fresh.get())) continue;
    if (!newest) std::atexit(flush_all);
    return *fresh.release();
  }
}

void Ledger::flush_all() noexcept {
  const os::DefaultFloatingPoint environment;
  for (Ledger* each = os::acquire(newest_ledger); each; each = each->next_) {
    os::best_effort([&] { each->flush(); });
  }
}

void Ledger::add(const Space& space, Measure measure, std::uint64_t amount,
                 std::string_view reason) noexcept {
  if (amount == 0) return;
  os::best_effort([&] {
    Tally tally{os::WallClock::now(), tool_of(space), measure, amount,
                std::string(reason.substr(0, longest_reason))};
    std::ranges::replace_if(tally.reason, [](unsigned char c) { return c < ' '; }, ' ');
    if (book_) add_to_account(tally);
    append_to_job_record(tally);
  });
}

void Ledger::count(const Space& space, const Outcome& outcome) noexcept {
  // A rank that is sent its kernels does not touch the cache.
  if (outcome.tier == Tier::mpi) return;
  if (book_) book_->is_unreachable = outcome.miss == Miss::unreadable;
  const auto time = std::chrono::ceil<std::chrono::microseconds>(outcome.build_time).count();
  if (outcome.waited) add(space, Measure::waits);
  if (outcome.kind == Outcome::Kind::hit) {
    add(space, Measure::hits);
    add(space, Measure::saved_us, time);
  } else if (outcome.kind == Outcome::Kind::produced) {
    add(space, Measure::compiles);
    add(space, Measure::compile_us, time);
  }
}

void Ledger::add_to_account(const Tally& tally) {
  const std::string line = Tally{{}, tally.tool, tally.measure, 0, tally.reason}.line();
  const std::uint64_t mark = Key::of(line).low | 1U;
  // A tool with endless reasons leaves room for the plain counts.
  const std::size_t room = book_->accounts.size() / (tally.reason.empty() ? 1 : 2);
  for (Account& account : std::span(book_->accounts).first(room)) {
    std::uint64_t held = 0;
    if (account.mark.compare_exchange_strong(held, mark)) {
      line.copy(account.line.data(), account.line.size() - 1);
      account.is_open = true;
    } else if (held != mark) {
      continue;
    }
    account.amount += tally.amount;
    return;
  }
  if (!tally.reason.empty()) add_to_account({{}, tally.tool, tally.measure, tally.amount});
}

void Ledger::flush() {
  if (!book_ || book_->is_unreachable) return;
  const auto now = os::WallClock::now();
  std::vector<Tally> tallies;
  for (Account& account : book_->accounts) {
    if (account.mark == 0) break;
    const std::uint64_t amount = account.is_open ? account.amount.exchange(0) : 0;
    if (amount == 0) continue;
    Tally& tally = tallies.emplace_back(parse_tallies(account.line.data()).at(0));
    tally.time = now;
    tally.amount = amount;
  }
  if (!tallies.empty()) record_usage(settings_, tallies);
}

}  // namespace kernkeep::inline v1::store
