#include "resolve/modules.hpp"

#include <string>

#include "cachekey/key.hpp"
#include "jit/variables.hpp"
#include "resolve/loadable.hpp"
#include "resolve/table.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

/// Never destroyed, since other threads may still be loading at exit.
Table& shared_modules() {
  static constinit std::atomic<Table*> instance{nullptr};
  return os::made_once(instance, [] { return std::make_unique<Table>(); });
}

/// Of all that a Module is made from.
Key key_of(const Recipe& recipe, std::string_view object, bool debug) {
  std::string text = Key::of(object).hex() + Key::of(recipe.name).hex() + (debug ? 'g' : '-');
  for (const std::string& entry : recipe.entries) text += Key::of(entry).hex();
  // The options say where its libraries are.
  for (const std::string& option : recipe.options) text += Key::of(option).hex();
  return Key::of(text);
}

const jit::Module& load_shared(const Recipe& recipe, std::string_view object, bool debug) {
  const Key key = key_of(recipe, object, debug);
  const auto load = [&](std::span<const std::size_t>) {
    return std::vector<Table::Result>{&jit::Module::load(recipe, object, debug)};
  };
  const Table::Result module = shared_modules().get_or_build({&key, 1}, load).front();
  return *static_cast<const jit::Module*>(std::get<const void*>(module));
}

}  // namespace

const jit::Module& load_once(const Recipe& recipe, std::string_view object, bool debug) {
  if (jit::may_have_variables(object)) return jit::Module::load(recipe, object, debug);
  return load_shared(recipe, object, debug);
}

const jit::Module& load_foreign(std::string_view object) {
  check_loadable(object);
  return load_shared({.name = "from-bytes"}, object, false);
}

}  // namespace kernkeep::inline v1::resolve
