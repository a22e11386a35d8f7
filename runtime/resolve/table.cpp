#include "resolve/table.hpp"

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "os/fork.hpp"

namespace kernkeep::inline v1::resolve {

/// One attempt to build one key. `Flights::mutex` guards its fields, and the copying and
/// destroying of pointers to it.
struct Table::Flight {
  std::thread::id builder = std::this_thread::get_id();
  std::condition_variable on_finish;
  bool finished = false;
  std::optional<Result> result;  // Nothing if the builder gave up.
};

/// The builds that are under way in this process.
struct Table::Flights {
  std::uint64_t generation = os::fork_generation();
  /// The parent process's, whose locks belong to threads that are not here. Never touched again.
  const Flights* inherited = nullptr;
  std::mutex mutex;
  std::map<Key, std::shared_ptr<Flight>> by_key;
};

/// One pass over the keys that a call still lacks. It finishes the flights that it
/// started even if the builder throws, so that their waiters wake. None of its keys is available
/// until all are built, which is the price of letting processes share out a batch's compiles.
class Table::Round {
 public:
  Round(Table& table, std::span<const Key> keys, std::vector<Result>& results)
      : built_(&table.built_), flights_(&table.flights()), keys_(keys), results_(&results) {}
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round() {
    const std::scoped_lock lock(flights_->mutex);
    finish_own_flights();
    joined_.clear();
  }

  /// Looks again under the lock, and for each key still missing joins its flight or starts one.
  void join(std::span<const std::size_t> positions) {
    own_.reserve(positions.size());
    const std::scoped_lock lock(flights_->mutex);
    for (const std::size_t position : positions) {
      const Key& key = keys_[position];
      if (const void* const value = built_->find(key)) {
        (*results_)[position] = value;
        continue;
      }
      const auto [flight, is_new] = flights_->by_key.try_emplace(key, std::make_shared<Flight>());
      if (is_new) own_.push_back(position);
      joined_.emplace_back(position, flight->second);
    }
  }

  void build_own(const Builder& build) {
    if (own_.empty()) return;
    const std::vector<Result> results = build(own_);
    const std::scoped_lock lock(flights_->mutex);
    for (std::size_t i = 0; i < own_.size(); ++i) {
      const Key& key = keys_[own_[i]];
      if (const auto* value = std::get_if<const void*>(&results.at(i))) built_->insert(key, *value);
      flights_->by_key.at(key)->result = results[i];
    }
    finish_own_flights();
  }

  /// Takes the result of each flight, and gives the positions whose builder gave up.
  std::vector<std::size_t> wait(const std::function<bool()>& interrupted) {
    std::vector<std::size_t> abandoned;
    for (const auto& [position, flight] : joined_) {
      std::unique_lock lock(flights_->mutex);
      while (!flight->finished) sleep(*flight, lock, interrupted);
      if (flight->result) {
        (*results_)[position] = *flight->result;
      } else {
        abandoned.push_back(position);
      }
    }
    return abandoned;
  }

 private:
  static void sleep(Flight& flight, std::unique_lock<std::mutex>& lock,
                    const std::function<bool()>& interrupted) {
    if (flight.builder == std::this_thread::get_id()) {
      throw Error(ErrorCode::invalid_argument, "a thread asked for the kernel that it is building");
    }
    if (!interrupted) {
      flight.on_finish.wait(lock);
      return;
    }
    flight.on_finish.wait_for(lock, std::chrono::milliseconds(50));
    if (flight.finished) return;
    lock.unlock();
    if (interrupted()) {
      throw Error(ErrorCode::interrupted, "interrupted while waiting for another thread's compile");
    }
    lock.lock();
  }

  void finish_own_flights() noexcept {
    for (const std::size_t position : own_) {
      const auto entry = flights_->by_key.extract(keys_[position]);
      entry.mapped()->finished = true;
      entry.mapped()->on_finish.notify_all();
    }
    own_.clear();
  }

  os::KeyMap* built_;
  Flights* flights_;
  std::span<const Key> keys_;
  std::vector<Result>* results_;
  std::vector<std::size_t> own_;
  std::vector<std::pair<std::size_t, std::shared_ptr<Flight>>> joined_;
};

Table::~Table() {
  const Flights* const flights = os::acquire(flights_);
  if (flights && flights->generation == os::fork_generation()) delete flights;
}

Table::Flights& Table::flights() {
  for (;;) {
    Flights* const current = os::acquire(flights_);
    if (current && current->generation == os::fork_generation()) return *current;
    auto fresh = std::make_unique<Flights>();
    fresh->inherited = current;
    if (os::publish(flights_, current, fresh.get())) return *fresh.release();
  }
}

std::vector<Table::Result> Table::get_or_build(std::span<const Key> keys, const Builder& build,
                                               const std::function<bool()>& interrupted) {
  std::vector<Result> results(keys.size());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const void* const value = find(keys[i]);
    results[i] = value;
    if (!value) missing.push_back(i);
  }
  while (!missing.empty()) {
    Round round(*this, keys, results);
    round.join(missing);
    round.build_own(build);
    missing = round.wait(interrupted);
  }
  return results;
}

}  // namespace kernkeep::inline v1::resolve
