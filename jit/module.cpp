#include "jit/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <vector>

#include "cachekey/spelling.hpp"
#include "jit/libraries.hpp"
#include "jit/source_names.hpp"
#include "os/directory.hpp"
#include "os/log.hpp"
#include "os/shared_object.hpp"

namespace kernkeep::inline v1::jit {
namespace {

/// Every module is reachable from here, so that the host's leak checker has nothing to report.
constinit std::atomic<const Module*> newest{nullptr};

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  auto file = os::File::create(path, S_IRUSR | S_IWUSR);
  if (!file) throw os::Failure(os::Call::create, path.string(), EEXIST);
  file->write(bytes);
  file->close();
}

void* load_with_sources(const std::string& directory, const Recipe& recipe, std::string object) {
  write_file(directory + "/" + source_name(recipe), recipe.source);
  for (const auto& [name, text] : recipe.headers) {
    if (name.find("../") == std::string::npos)
      write_file(std::filesystem::path(directory) / name, text);
  }
  set_source_directory(object, directory);
  const std::string path = fmt::format("{}/{}.so", directory, file_stem(recipe));
  write_file(path, object);
  return os::load_file(path);
}

/// Null if there is no place for the files.
void* load_for_debugging(const Recipe& recipe, std::string_view object) {
  std::string reason;
  std::vector<std::string> places = os::temporary_directories();
  // These files stay, so memory is the last place for them.
  std::ranges::rotate(places, places.begin() + 1);
  for (const std::string& place : places) {
    const std::string directory = os::unique_path(place, "debug-" + file_stem(recipe));
    bool made = false;
    try {
      made = os::make_directory(directory, S_IRWXU);
      if (made) return load_with_sources(directory, recipe, std::string(object));
    } catch (const std::runtime_error& failure) {
      reason = failure.what();
      std::error_code ignored;
      if (made) std::filesystem::remove_all(directory, ignored);
    }
  }
  os::warn_once("debug", "kernels will not be visible to debuggers: " + reason);
  return nullptr;
}

void* load_from_memory(const Recipe& recipe, std::string_view object) {
  try {
    return os::load_bytes(file_stem(recipe), object);
  } catch (const Error& error) {
    // Each way of loading has then said the same, of a path that means nothing to the user.
    for (const std::string& cause : error.causes()) {
      const std::size_t place = cause.find("undefined symbol: ");
      if (place == std::string::npos || cause.find("/kernkeep-") > place) continue;
      throw Error(error.code(), error.summary(),
                  {cause.substr(place), "it is neither in the kernel's libraries nor in the host"});
    }
    throw;
  }
}

}  // namespace

const Module& Module::load(const Recipe& recipe, std::string_view object, bool debug) {
  const std::string bound = bind_for_this_process(recipe, std::string(object));
  void* handle = debug ? load_for_debugging(recipe, bound) : nullptr;
  if (!handle) handle = load_from_memory(recipe, bound);
  auto* const module = new Module(recipe, handle);
  module->previous_ = newest.exchange(module, std::memory_order_relaxed);
  return *module;
}

Module::Module(const Recipe& recipe, void* handle) : name_(recipe.name), handle_(handle) {
  for (const std::string& entry : recipe.entries) {
    void* const address = os::find_symbol(handle, entry);
    if (!address) {
      throw Error(ErrorCode::load_failed,
                  fmt::format("the object for {} has no entry {}", quote(name_), quote(entry)));
    }
    entries_.emplace(entry, address);
  }
}

void* Module::address(std::string_view entry) const {
  if (const auto found = entries_.find(entry); found != entries_.end()) return found->second;
  if (entries_.empty()) {
    if (void* const own = os::find_own_symbol(handle_, std::string(entry))) return own;
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("the object exports no {}; in C++, declare it extern \"C\"", quote(entry)));
  }
  std::string names;
  for (const auto& [name, address] : entries_) names.append(names.empty() ? "" : ", ").append(name);
  throw Error(ErrorCode::invalid_argument, fmt::format("the kernel {} has no entry {}; it has {}",
                                                       quote(name_), quote(entry), names));
}

}  // namespace kernkeep::inline v1::jit
