#include "os/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <nlohmann/json.hpp>

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::os {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

/// True once for each topic. A process that has used up the slots has been warned enough.
bool is_first(std::string_view topic) {
  static constinit std::array<std::atomic<std::uint64_t>, 256> seen{};
  const std::uint64_t mark = Key::of(topic).low | 1U;
  for (std::atomic<std::uint64_t>& slot : seen) {
    std::uint64_t held = 0;
    if (slot.compare_exchange_strong(held, mark)) return true;
    if (held == mark) return false;
  }
  return false;
}

void write_standard_error(std::string_view line) {
  best_effort([&] { write_all(STDERR_FILENO, "stderr", line); });
}

void open_to_group(const File& log, const std::string& cache) {
  constexpr mode_t wanted = S_IRGRP | S_IWGRP;
  const FileInfo info = log.info();
  const gid_t group = info_of(cache).value().group;
  if (!info.is_file() || (info.group == group && (info.mode & wanted) == wanted)) return;
  const FileInfo folder = info_of(parent_of(log.path())).value();
  const mode_t lets_them_write = folder.group == group ? S_IWGRP : S_IWOTH;
  if (info.owner != ::geteuid() || (folder.mode & lets_them_write) == 0) return;
  log.set_group(group);
  log.set_mode(info.permissions() | wanted);
}

}  // namespace

void EventLog::record(std::string_view event, std::string_view kernel, const Key& key,
                      std::initializer_list<Field> fields) const {
  if (!enabled()) return;
  using Json = nlohmann::ordered_json;
  Json object{{"event", event}, {"kernel", kernel}, {"key", key.hex()}};
  for (const Field& field : fields) {
    if (const auto* text = std::get_if<std::string_view>(&field.value); text && text->empty())
      continue;
    std::visit([&](auto value) { object[std::string(field.name)] = value; }, field.value);
  }
  const auto now = std::chrono::floor<std::chrono::microseconds>(WallClock::now());
  object["time"] = to_seconds(now.time_since_epoch());
  object["host"] = host_name();
  object["pid"] = ::getpid();
  const std::string line = object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';

  if (destination_ == "stderr") {
    write_standard_error(line);
    return;
  }
  try {
    File file = File::open_to_append(destination_);
    if (!shared_cache_.empty()) best_effort([&] { open_to_group(file, shared_cache_); });
    file.write(line);
    file.close();
  } catch (const Failure& failure) {
    warn_once(destination_, fmt::format("events are not being logged: {}", failure.what()));
  }
}

void notify(std::string_view message) {
  std::string line = fmt::format("kernkeep: {}", message);
  std::ranges::replace_if(line, is_control, '?');
  write_standard_error(line + '\n');
}

void warn_once(std::string_view topic, std::string_view message) {
  if (is_first(topic)) notify(fmt::format("warning: {}", message));
}

}  // namespace kernkeep::inline v1::os
