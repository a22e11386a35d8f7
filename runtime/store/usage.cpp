#include "store/usage.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "cachekey/text.hpp"
#include "os/directory.hpp"
#include "os/host.hpp"
#include "store/directory.hpp"

namespace kernkeep::inline v1::store {
namespace {

/// A file that grows past this is condensed to at most half of it.
constexpr std::uint64_t largest_usage_file = 256 << 10;
/// Past this, a new host takes over the files of those that have been idle for longest.
constexpr std::size_t most_usage_files = 128;
/// So that no sum overflows. In microseconds it is four years.
constexpr std::uint64_t largest_amount = std::uint64_t{1} << 47;

std::optional<Tally> parse_tally(std::string_view line) {
  const auto seconds = number_in<std::uint32_t>(take_piece(line, ' '));
  const std::string tool(take_piece(line, ' '));
  const auto* const name = std::ranges::find(measure_names, take_piece(line, ' '));
  const auto amount = number_in<std::uint64_t>(take_piece(line, ' '));
  const auto measure = static_cast<Measure>(name - measure_names.begin());
  if (!seconds || tool != safe_name(tool) || name == measure_names.end() || !amount ||
      *amount > largest_amount || (!line.empty() && measure != Measure::uncached)) {
    return std::nullopt;
  }
  return Tally{os::WallClock::from_time_t(*seconds), tool, measure, *amount, std::string(line)};
}

std::vector<std::string> usage_files(const std::string& root) {
  std::vector<std::string> paths;
  for (const std::string& name : os::list_directory(root)) {
    if (name.starts_with(usage_prefix)) paths.push_back(fmt::format("{}/{}", root, name));
  }
  return paths;
}

void read_usage_file(const std::string& path, std::vector<Tally>& tallies) {
  const auto file = os::File::open(path);
  if (!file) return;
  const std::string text = file->read(0, std::min(file->info().size, 4 * largest_usage_file));
  std::ranges::move(parse_tallies(text), std::back_inserter(tallies));
}

/// One line for each day, or for each hour of the last two days; the newest that fit.
std::string condensed(std::vector<Tally> tallies) {
  using std::chrono::days;
  using std::chrono::hours;
  const auto now = os::WallClock::now();
  std::map<std::tuple<hours, std::string, Measure, std::string>, Tally, std::greater<>> sums;
  for (Tally& tally : tallies) {
    if (now - tally.time > usage_lifetime) continue;
    hours period = floor<hours>(tally.time.time_since_epoch());
    if (now - tally.time > days(2)) period = floor<days>(period);
    const auto [sum, is_new] =
        sums.try_emplace({period, tally.tool, tally.measure, tally.reason}, tally);
    if (is_new) continue;
    sum->second.time = std::max(sum->second.time, tally.time);
    sum->second.amount += tally.amount;
  }
  std::string text;
  for (const auto& [_, sum] : sums) {
    if (text.size() + sum.line().size() > largest_usage_file / 2) break;
    text += sum.line();
  }
  return text;
}

/// The files past the bound. One that its host may be writing to is left alone.
std::vector<std::string> surplus_usage_files(const std::string& root) {
  const std::vector<std::string> paths = usage_files(root);
  if (paths.size() <= most_usage_files) return {};
  std::multimap<os::WallClock::time_point, std::string> idle;
  // A sample, so that thousands of new hosts do not each look at every other's file.
  const std::size_t start = os::random_bits() % paths.size();
  for (std::size_t i = 0; i < most_usage_files / 4; ++i) {
    const std::string& path = paths[(start + i) % paths.size()];
    const auto info = os::link_info_of(path);
    if (info && info->is_file() && info->age() > std::chrono::hours(1))
      idle.emplace(info->modified, path);
  }
  std::vector<std::string> surplus;
  for (const auto& [_, path] : idle) {
    if (paths.size() - surplus.size() > most_usage_files) surplus.push_back(path);
  }
  return surplus;
}

/// Only one process can rename a file, so no line is counted twice.
void take_usage_file(const std::string& path, std::vector<Tally>& tallies) {
  const std::string taken =
      fmt::format("{}/{}{}", os::parent_of(path), usage_prefix, new_token().hex());
  if (!os::rename_file(path, taken)) return;
  const os::ScopedRemoval removal(taken);
  read_usage_file(taken, tallies);
}

}  // namespace

std::string Tally::line() const {
  return fmt::format("{} {} {} {}{}{}\n", os::WallClock::to_time_t(time), tool,
                     measure_names[static_cast<std::size_t>(measure)], amount,
                     reason.empty() ? "" : " ", reason);
}

Usage total(std::span<const Tally> tallies) noexcept {
  Usage usage;
  for (const Tally& tally : tallies) usage.add(tally);
  return usage;
}

std::string tool_of(const Space& space) {
  if (space.holds_kernels()) return "kernels";
  const std::string name = space.short_name();
  std::size_t dash = name.find('-');
  while (dash != std::string::npos && (name[dash + 1] < '0' || name[dash + 1] > '9'))
    dash = name.find('-', dash + 1);
  return name.substr(0, dash);
}

std::vector<Tally> parse_tallies(std::string_view text) {
  std::vector<Tally> tallies;
  while (text.find('\n') != std::string_view::npos) {
    if (auto tally = parse_tally(take_piece(text, '\n'))) tallies.push_back(std::move(*tally));
  }
  return tallies;
}

void record_usage(const Settings& settings, std::span<const Tally> tallies) {
  // Appends from two NFS clients may overwrite each other, so each host has a file of its own.
  const std::string path = fmt::format("{}/{}{}-{}", settings.cache_dir, usage_prefix,
                                       safe_name(os::host_name()), ::geteuid());
  const auto info = os::link_info_of(path);
  std::vector<std::string> to_take;
  if (!info || info->size > largest_usage_file) {
    check_cache_directory(settings);
    to_take = info ? std::vector{path} : surplus_usage_files(settings.cache_dir);
  }
  std::vector<Tally> taken;
  for (const std::string& each : to_take) os::best_effort([&] { take_usage_file(each, taken); });
  std::string text = condensed(std::move(taken));
  for (const Tally& tally : tallies) text += tally.line();
  append_record(settings, path, text);
}

std::vector<Tally> read_usage(const std::string& root, std::vector<std::string>& faults) {
  std::vector<Tally> tallies;
  std::vector<std::string> paths;
  os::best_effort([&] { paths = usage_files(root); });  // A survey reports that.
  for (const std::string& path : paths) {
    try {
      read_usage_file(path, tallies);
    } catch (const os::Failure& failure) {
      if (failure.error() != ESTALE) faults.emplace_back(failure.what());
    }
  }
  return tallies;
}

}  // namespace kernkeep::inline v1::store
