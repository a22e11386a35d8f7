#include "command/remote/copying.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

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

Copying::Copying(std::size_t entries) : entries_(entries), has_bar_(::isatty(STDERR_FILENO) != 0) {
  draw_bar();
}

void Copying::count(Fate fate) {
  if (fate == Fate::copied) ++copied_;
  if (fate == Fate::present) ++present_;
  if (fate == Fate::failed) ++failed_;
  draw_bar();
}

void Copying::draw_bar() const {
  if (!has_bar_ || entries_ == 0) return;
  constexpr std::size_t width = 40;
  const std::size_t done = std::min(copied_ + present_ + failed_, entries_);
  const std::string bar(width * done / entries_, '#');
  std::fputs(fmt::format("\r[{:<{}}] {} of {} entries", bar, width, done, entries_).c_str(),
             stderr);
}

void Copying::erase_bar() noexcept {
  if (std::exchange(has_bar_, false)) std::fputs("\r\033[K", stderr);
}

void Copying::report(std::string_view destination, bool json) {
  erase_bar();
  print(json ? Json::object({{"destination", destination},
                             {"copied", copied_},
                             {"present", present_},
                             {"failed", failed_},
                             {"faults", Json::array(faults)}})
                   .line()
             : fmt::format("{}: {} copied, {} there already\n", shown(destination),
                           counted(copied_, "entry", "entries"), present_));
  if (failed_ == 0 && faults.empty()) return;
  throw Error(ErrorCode::io,
              failed_ == 0 ? "the copy may not be whole"
                           : counted(failed_, "entry", "entries") + " could not be copied",
              faults);
}

}  // namespace kernkeep::inline v1::command
