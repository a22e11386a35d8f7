#include "os/settings.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/floating_point.hpp"
#include "os/host.hpp"
#include "os/quantity.hpp"

namespace kernkeep::inline v1 {
namespace {

constexpr std::array<std::string_view, 6> words_for_off = {"0", "off", "false", "no", "n", "none"};
constexpr std::array<std::string_view, 5> words_for_on = {"1", "on", "true", "yes", "y"};

bool means_off(std::string_view value) { return find_name(value, words_for_off).has_value(); }
bool means_on(std::string_view value) { return find_name(value, words_for_on).has_value(); }

bool flag(const char* name) {
  const std::string value = os::setting(name);
  if (value.empty() || means_off(value)) return false;
  if (means_on(value)) return true;
  throw bad_input("{} is {}; expected 1 or 0", name, quote(value));
}

/// 0 lifts the bound, as it does in ccache.
std::uint64_t bound(const char* name, std::uint64_t fallback,
                    std::uint64_t (*parse)(std::string_view, std::string_view)) {
  constexpr std::array<std::string_view, 3> unbounded = {"unlimited", "none", "off"};
  const std::string value = os::setting(name);
  if (value.empty()) return fallback;
  return find_name(value, unbounded) ? 0 : parse(value, name);
}

/// With `~` expanded, which only a shell would have done, and proof against a later `chdir`.
std::string full_path(std::string path, const char* name) {
  os::refuse_url(path, name);
  if (path == "~" || path.starts_with("~/")) {
    const std::string home = os::variable("HOME");
    if (home.empty()) throw bad_input("{} is {}, but HOME is not set", name, quote(path));
    path.replace(0, 1, home);
  }
  if (path.starts_with('$') || path.starts_with('~')) {
    throw bad_input("{} is {}, which no shell has expanded; expected a path", name, quote(path));
  }
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return os::absolute_path(path);
}

std::string cache_directory() {
  constexpr const char* name = "KERNKEEP_CACHE_DIR";
  if (const std::string value = os::setting(name); !value.empty()) {
    if (means_on(value)) {
      throw bad_input("{} is {}; expected a directory, or off", name, quote(value));
    }
    return means_off(value) ? "" : full_path(value, name);
  }
  const std::string home = os::cache_home();
  return home.empty() ? "" : home + "/kernkeep";
}

std::vector<std::string> search_path() {
  constexpr const char* name = "KERNKEEP_PATH";
  const std::string value = os::setting(name);
  std::vector<std::string> path;
  for (std::string_view rest = value; !rest.empty();) {
    os::refuse_url(trim(rest), name);
    // An empty part, as `$KERNKEEP_PATH:/more` leaves, must not mean the working directory.
    const std::string_view part = trim(take_piece(rest, ':'));
    if (!part.empty()) path.push_back(full_path(std::string(part), name));
  }
  return path;
}

std::optional<Target> chosen_target() {
  constexpr std::array<std::string_view, 3> highest = {"", "native", "auto"};
  const std::string value = os::setting("KERNKEEP_TARGET");
  if (find_name(value, highest)) return std::nullopt;
  try {
    return parse_target(value);
  } catch (const Error& error) {
    throw Error(error.code(), "KERNKEEP_TARGET: " + error.summary());
  }
}

int thread_limit() {
  constexpr const char* name = "KERNKEEP_THREADS";
  constexpr std::array<std::string_view, 3> every = {"", "auto", "all"};
  const std::string value = os::setting(name);
  if (find_name(value, every)) return 0;
  return static_cast<int>(
      std::min<std::uint64_t>(os::parse_count(value, name), std::numeric_limits<int>::max()));
}

std::string log_destination() {
  constexpr const char* name = "KERNKEEP_LOG";
  constexpr std::array<std::string_view, 2> standard_error = {"stderr", "/dev/stderr"};
  const std::string value = os::setting(name);
  if (value.empty() || means_off(value)) return "";
  return means_on(value) || find_name(value, standard_error) ? "stderr" : full_path(value, name);
}

}  // namespace

std::string os::cache_home() {
  constexpr const char* name = "XDG_CACHE_HOME";
  // The specification has a relative path ignored.
  if (const std::string base = setting(name); base.starts_with('/')) return full_path(base, name);
  return variable("HOME").empty() ? "" : full_path("~/.cache", name);
}

void os::refuse_url(std::string_view path, std::string_view what) {
  const std::size_t end =
      path.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
  if (end == 0 || end == std::string_view::npos || !path.substr(end).starts_with("://")) return;
  // Not the rest, which may hold a password.
  throw bad_input("{} is a URL ({}://...); expected a path", what, path.substr(0, end));
}

Settings os::with_absolute_paths(Settings settings) {
  refuse_url(settings.cache_dir, "cache_dir");
  for (const std::string& place : settings.path) refuse_url(place, "path");
  refuse_url(settings.log, "log");
  settings.cache_dir = absolute_path(settings.cache_dir);
  for (std::string& place : settings.path) place = absolute_path(place);
  if (settings.log != "stderr") settings.log = absolute_path(settings.log);
  settings.worker = absolute_path(settings.worker);
  return settings;
}

Settings Settings::from_environment() {
  const os::DefaultFloatingPoint environment;
  Settings settings;
  settings.cache_dir = cache_directory();
  settings.path = search_path();
  settings.shared = flag("KERNKEEP_SHARED");
  settings.max_size = bound("KERNKEEP_MAX_SIZE", settings.max_size, os::parse_size);
  settings.max_files = bound("KERNKEEP_MAX_FILES", settings.max_files, os::parse_count);
  settings.no_compile = flag("KERNKEEP_NO_COMPILE");
  settings.target = chosen_target();
  settings.threads = thread_limit();
  settings.log = log_destination();
  settings.debug = flag("KERNKEEP_DEBUG");
  settings.max_compile_seconds =
      bound("KERNKEEP_MAX_COMPILE_SECONDS", settings.max_compile_seconds, os::parse_count);
  settings.max_compile_memory =
      bound("KERNKEEP_MAX_COMPILE_MEMORY", settings.max_compile_memory, os::parse_size);
  settings.max_wait_seconds =
      bound("KERNKEEP_MAX_WAIT_SECONDS", settings.max_wait_seconds, os::parse_count);
  if (std::string remote = os::setting("KERNKEEP_REMOTE"); !means_off(remote)) {
    settings.remote = std::move(remote);
  }
  settings.signing_key = os::setting("KERNKEEP_SIGNING_KEY");
  settings.trusted_keys = os::setting("KERNKEEP_TRUSTED_KEYS");
  settings.remote_timeout_seconds =
      bound("KERNKEEP_REMOTE_TIMEOUT_SECONDS", settings.remote_timeout_seconds, os::parse_count);
  if (const std::string worker = os::setting("KERNKEEP_WORKER"); !worker.empty()) {
    settings.worker = full_path(worker, "KERNKEEP_WORKER");
  }
  return settings;
}

}  // namespace kernkeep::inline v1
