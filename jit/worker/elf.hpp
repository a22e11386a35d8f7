#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernkeep/target.hpp"

// These read what Clang has just written or the build has embedded, and no untrusted bytes.
namespace kernkeep::inline v1::worker {

/// The global symbols of a relocatable object.
struct Symbols {
  std::set<std::string> exported;
  std::set<std::string> undefined;
  /// Those of the undefined that are thread-local variables.
  std::set<std::string> thread_local_ones;
};

Symbols symbols_of(std::string_view object);

/// Those of `names` that a shared library defines, each with its default version or else "".
std::map<std::string, std::string_view> versions_in(std::string_view library,
                                                    const std::set<std::string>& names);

/// The parts of `file` that a linker reads: all of it, or of a shared library all but code and
/// data.
std::vector<std::string_view> parts_for_linking(std::string_view file);

/// Whether the index of a static library lists `symbol`.
bool archive_defines(std::string_view archive, std::string_view symbol);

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
