#pragma once

#include <string_view>

#include "jit/module.hpp"

namespace kernkeep::inline v1::resolve {

/// `jit::Module::load`, but an object without variables is loaded once in a process, however many
/// Runtimes ask for it: nothing is ever unloaded, and nobody could tell two copies apart. A thread
/// waits for another that is loading the same object; a `fork` strands nothing.
const jit::Module& load_once(const Recipe& recipe, std::string_view object, bool debug);

/// An object from another compiler, with all that it exports as its entries. It is checked, and
/// loaded once even if it has variables. Throws Error.
const jit::Module& load_foreign(std::string_view object);

}  // namespace kernkeep::inline v1::resolve
