#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

#include "cachekey/key.hpp"
#include "kernkeep/settings.hpp"

namespace kernkeep::inline v1::os {

/// Where `Settings::log` sends events, one JSON object a line. It keeps nothing open, so threads
/// and forked children may share it.
class EventLog {
 public:
  struct Field {
    std::string_view name;
    std::variant<std::string_view, double> value;
  };

  /// The log of a shared cache is opened to the cache's group, if it lies where they may write.
  explicit EventLog(const Settings& settings)
      : destination_(settings.log), shared_cache_(settings.shared ? settings.cache_dir : "") {}

  bool enabled() const noexcept { return !destination_.empty(); }

  /// Appends `event`, `kernel`, `key`, the fields, `time`, `host` and `pid` in a single write.
  /// An empty field is left out. Bytes that are not UTF-8 become U+FFFD. A log that cannot be
  /// written draws one warning.
  void record(std::string_view event, std::string_view kernel, const Key& key,
              std::initializer_list<Field> fields = {}) const;

 private:
  std::string destination_;
  std::string shared_cache_;
};

/// Writes "kernkeep: <message>" as one line of standard error, if that is open.
void notify(std::string_view message);

/// Writes a warning, unless this process has already warned about `topic`. Lock-free.
void warn_once(std::string_view topic, std::string_view message);

}  // namespace kernkeep::inline v1::os
