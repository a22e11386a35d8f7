#include "kernkeep/store.hpp"

#include <utility>

#include "os/floating_point.hpp"
#include "os/settings.hpp"
#include "resolve/modules.hpp"
#include "resolve/namespace.hpp"

namespace kernkeep::inline v1 {
namespace {

using resolve::Namespace;

/// Programs are compiled against the layout of Store, which is one Settings. So a Store keeps its
/// Runtime in `Settings::interrupted`, the one member that can hold any object. It is never called.
struct KeptRuntime {
  bool operator()() const noexcept { return false; }

  Runtime runtime;
};

/// Passes `use` the Runtime that a Store was made from, or else its settings.
auto with_source(const Settings& settings, const auto& use) {
  const os::DefaultFloatingPoint environment;
  const auto* const kept = settings.interrupted.target<KeptRuntime>();
  return kept ? use(kept->runtime) : use(settings);
}

}  // namespace

Store::Store(Settings settings)
    : settings_(os::in_default_floating_point(
          [&] { return os::with_absolute_paths(std::move(settings)); })) {}

Store::Store(const Runtime& runtime) : settings_{.interrupted = KeptRuntime{runtime}} {}

std::string Store::get_or_create(std::string_view name_space, std::string_view identity,
                                 const std::function<std::string()>& produce) const {
  return with_source(settings_, [&](const auto& source) {
    auto payloads = Namespace(source, name_space).get_or_create({&identity, 1}, [&](std::size_t) {
      return produce();
    });
    return std::move(payloads.front());
  });
}

std::vector<std::string> Store::get_or_create(
    std::string_view name_space, std::span<const std::string> identities,
    const std::function<std::string(std::size_t)>& produce) const {
  const std::vector<std::string_view> views(identities.begin(), identities.end());
  return with_source(settings_, [&](const auto& source) {
    return Namespace(source, name_space).get_or_create(views, produce);
  });
}

std::optional<std::string> Store::find(std::string_view name_space,
                                       std::string_view identity) const {
  return with_source(
      settings_, [&](const auto& source) { return Namespace(source, name_space).find(identity); });
}

struct Store::Claim::State : Namespace::Request {
  using Request::Request;
};

std::variant<std::string, Store::Claim> Store::get_or_claim(std::string_view name_space,
                                                            std::string_view identity) const {
  return with_source(settings_, [&](const auto& source) -> std::variant<std::string, Claim> {
    auto state = std::make_unique<Claim::State>(source, name_space, identity);
    if (auto payload = state->get_or_claim()) return std::move(*payload);
    return Claim(std::move(state));
  });
}

Store::Claim::Claim(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Store::Claim::Claim(Claim&& other) noexcept = default;
Store::Claim& Store::Claim::operator=(Claim&& other) noexcept = default;
Store::Claim::~Claim() = default;

std::optional<std::string> Store::Claim::put(std::string_view bytes) {
  if (!state_) throw Error(ErrorCode::invalid_argument, "this claim has already been used");
  const os::DefaultFloatingPoint environment;
  return std::exchange(state_, nullptr)->put(bytes);
}

Kernel load(std::string_view object) {
  // An object that was linked with -ffast-math sets the modes of the thread that loads it.
  const os::DefaultFloatingPoint environment;
  return Kernel(resolve::load_foreign(object));
}

}  // namespace kernkeep::inline v1
