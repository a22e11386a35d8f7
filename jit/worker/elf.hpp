#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/target.hpp"

namespace kernkeep::inline v1::worker {

/// The global symbols of a relocatable object.
struct Symbols {
  std::set<std::string> exported;
  std::set<std::string> undefined;
  /// Those of the undefined that are thread-local variables.
  std::set<std::string> thread_local_ones;
};

/// Reads an object that Clang has just written; it is not a parser for untrusted bytes.
Symbols symbols_of(std::string_view object);

struct StubSymbol {
  std::string name;
  /// Empty for none.
  std::string_view version;
  bool is_thread_local = false;
};

/// A shared object that has this soname and these symbols, and no code: enough to link against.
std::string stub_library(Target target, std::string_view soname,
                         const std::vector<StubSymbol>& defined);

}  // namespace kernkeep::inline v1::worker
