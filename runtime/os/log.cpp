#include "os/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <nlohmann/json.hpp>

#include "os/file.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::os {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

/// The length of the UTF-8 sequence that starts `text`, or 0 if it is not a valid one.
std::size_t sequence_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t point = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    point = point << 6U | (byte(i) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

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

}  // namespace

std::string json_string(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const char c = text.front();
    const std::size_t length = sequence_length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (is_control(c)) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out + '"';
}

void EventLog::record(std::string_view event, std::string_view kernel, const Key& key,
                      std::initializer_list<Field> fields) const {
  if (!enabled()) return;
  using Json = nlohmann::ordered_json;
  Json object{{"event", event}, {"kernel", kernel}, {"key", key.hex()}};
  for (const Field& field : fields) {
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
