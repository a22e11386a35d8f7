#include "jit/worker/includes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "cachekey/spelling.hpp"
#include "cachekey/targets.hpp"
#include "jit/source_names.hpp"
#include "jit/worker/arguments.hpp"
#include "jit/worker/embedded.hpp"
#include "jit/worker/frontend.hpp"

namespace kernkeep::inline v1::worker {
namespace {

using Probe = jit::IncludeRecord::Probe;

/// The distinct things that the preprocessor does, each with a Target for which it does that.
using Traces = std::map<std::vector<std::uint64_t>, Target>;

/// Shows the preprocessor the include directories, just as it will see their copies in the recipe.
class Search {
 public:
  /// The files with the fingerprints `guarded` get an include guard.
  Search(const Recipe& recipe, const std::vector<std::string>& directories,
         const std::set<std::string>& guarded)
      : own_(files_of(recipe)), folders_(recipe, directories), guarded_(&guarded) {
    for (const Target target : all_targets) {
      Reading reading = preprocess([this](const std::string& path) { return find(path); },
                                   preprocessor_arguments({recipe, target}, folders_.numbers()));
      traces.emplace(std::move(reading.trace), target);
      for (const std::string& path : reading.once_only) once_only_.insert(header_name(path));
    }
  }

  /// The fingerprints of the files that have `#pragma once` and several names.
  std::set<std::string> needing_guards() const {
    std::map<std::string, std::set<std::string>> names;
    for (const Probe& probe : probes) names[probe.seen].insert(probe.name);
    std::set<std::string> found = *guarded_;
    for (const Probe& probe : probes) {
      if (once_only_.contains(probe.name) && names[probe.seen].size() > 1) found.insert(probe.seen);
    }
    return found;
  }

  /// A recipe has no links, so "link/../a.h" and "a.h" cannot differ in it.
  void require_one_file_for_each_name() const {
    std::map<std::string, const Probe*> first;
    for (const Probe& probe : probes) {
      const Probe& other = *first.emplace(header_name(probe.path), &probe).first->second;
      if (other.seen == probe.seen) continue;
      throw std::runtime_error(fmt::format(
          "error: {} and {} would have one name in the recipe, but are not the same file",
          quote(*folders_.locate(other.path)), quote(*folders_.locate(probe.path))));
    }
  }

  std::vector<Probe> probes;
  /// By their names in numbered folders.
  std::map<std::string, std::string> texts;
  Traces traces;

 private:
  Node find(const std::string& path) {
    Node own = *own_(path);
    if (own.kind != Node::Kind::directory || path.starts_with(builtin_root)) return own;
    const std::string spelling = recipe_path(path);
    const auto place = folders_.locate(spelling);
    if (!place || is_replaced_header(*place)) return own;
    const auto [position, is_new] = positions_.emplace(spelling, probes.size());
    if (is_new) probes.push_back(look(spelling));
    const std::string& name = probes[position->second].name;
    return name.empty() ? own : Node{Node::Kind::file, name, texts.at(name)};
  }

  Probe look(const std::string& path) {
    try {
      const jit::IncludeFolders::File* const file = folders_.find(path);
      if (!file) return {path};
      Probe probe{path, file->fingerprint, header_name(path),
                  guarded_->contains(file->fingerprint)};
      texts.emplace(probe.name, folders_.text_of(probe));
      return probe;
    } catch (const Error&) {
      return {path};  // The runtime meets the same error when it checks the record.
    }
  }

  Files own_;
  jit::IncludeFolders folders_;
  const std::set<std::string>* guarded_;
  std::map<std::string, std::size_t> positions_;
  std::set<std::string> once_only_;
};

std::string without_folder(const std::string& name) {
  const auto [folder, rest] = jit::split_folder(name);
  return folder == 0 ? name : std::string(rest);
}

/// Whether the preprocessor does the same with all the files laid into the recipe's own folder.
/// The key then does not depend on how they are spread over directories.
bool can_share_one_folder(Recipe recipe, const Search& search) {
  for (const auto& [name, text] : search.texts) {
    if (recipe.headers.emplace(without_folder(name), text).first->second != text) return false;
  }
  return search.texts.empty() || std::ranges::all_of(search.traces, [&](const auto& trace) {
           return preprocess(files_of(recipe), preprocessor_arguments({recipe, trace.second}, {}))
                      .trace == trace.first;
         });
}

}  // namespace

jit::IncludeRecord follow_includes(const Recipe& recipe,
                                   const std::vector<std::string>& directories) {
  for (std::set<std::string> guarded;;) {
    Search search(recipe, directories, guarded);
    if (std::set<std::string> needed = search.needing_guards(); needed != guarded) {
      guarded = std::move(needed);
      continue;
    }
    search.require_one_file_for_each_name();
    if (can_share_one_folder(recipe, search)) {
      for (Probe& probe : search.probes) probe.name = without_folder(probe.name);
    }
    return {.probes = std::move(search.probes)};
  }
}

}  // namespace kernkeep::inline v1::worker
