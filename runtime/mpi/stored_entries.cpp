#include "stored_entries.hpp"

#include <utility>

#include "message.hpp"
#include "resolve/relay.hpp"

namespace kernkeep::inline v1::mpi {

StoredEntries::StoredEntries(const Runtime& runtime, std::string_view name_space,
                             std::vector<std::string_view> identities, Producer produce)
    : runtime_(&runtime),
      name_space_(name_space),
      identities_(std::move(identities)),
      produce_(std::move(produce)),
      payloads_(identities_.size()) {
  for (std::size_t i = 0; i < identities_.size(); ++i) {
    std::string request;
    put(request, name_space, identities_[i]);
    positions_[request].push_back(i);
    requests_.push_back(std::move(request));
  }
}

std::optional<std::string> StoredEntries::find(std::string_view request) const {
  MessageReader reader(request);
  const std::string_view name_space = reader.text();
  return Store(*runtime_).find(name_space, reader.text());
}

std::vector<std::variant<std::string, Error>> StoredEntries::fetch(
    std::span<const std::string> share) const {
  const auto position = [&](std::size_t i) { return positions_.at(share[i]).front(); };
  std::vector<std::string> identities;
  identities.reserve(share.size());
  for (std::size_t i = 0; i < share.size(); ++i) identities.emplace_back(identities_[position(i)]);
  std::vector<std::string> payloads = Store(*runtime_).get_or_create(
      name_space_, identities, [&](std::size_t i) { return produce_(position(i)); });
  return {std::move_iterator(payloads.begin()), std::move_iterator(payloads.end())};
}

void StoredEntries::adopt(const std::string& request, std::string bytes, bool received) {
  const std::span<const std::size_t> positions = positions_.at(request);
  if (received) {
    resolve::Relay::note_received(*runtime_, name_space_, identities_[positions.front()]);
  }
  for (const std::size_t again : positions.subspan(1)) payloads_[again] = bytes;
  payloads_[positions.front()] = std::move(bytes);
}

}  // namespace kernkeep::inline v1::mpi
