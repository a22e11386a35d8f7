#include "command/remote/copying.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/json.hpp"
#include "command/cli/units.hpp"

namespace kernkeep::inline v1::command {

Settings with_patience(Settings settings) {
  settings.remote_timeout_seconds =
      10 * std::min<std::uint64_t>(settings.remote_timeout_seconds, UINT32_MAX);
  return settings;
}

void Copying::count(Fate fate) {
  if (fate == Fate::copied) ++copied_;
  if (fate == Fate::present) ++present_;
  if (fate == Fate::failed) ++failed_;
  draw_bar();
}

void Copying::draw_bar() const {
  if (entries_ == 0) return;
  constexpr std::size_t width = 40;
  const std::size_t done = std::min(copied_ + present_ + failed_, entries_);
  const std::string bar(width * done / entries_, '#');
  bar_.show(fmt::format("[{:<{}}] {} of {} entries", bar, width, done, entries_));
}

void Copying::report(std::string_view destination, bool json) {
  bar_.erase();
  if (json) {
    Json::object({{"destination", destination},
                  {"copied", copied_},
                  {"present", present_},
                  {"failed", failed_},
                  {"faults", Json::array(faults)}})
        .print();
  } else {
    print(fmt::format("{}: {} copied, {} there already\n", shown(destination),
                      counted(copied_, "entry", "entries"), present_));
  }
  if (failed_ == 0 && faults.empty()) return;
  throw Error(ErrorCode::io,
              failed_ == 0 ? "the copy may not be whole"
                           : counted(failed_, "entry", "entries") + " could not be copied",
              faults);
}

}  // namespace kernkeep::inline v1::command
