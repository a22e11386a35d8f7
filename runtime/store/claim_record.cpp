#include "store/claim_record.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cachekey/text.hpp"
#include "os/file.hpp"
#include "os/host.hpp"

namespace kernkeep::inline v1::store {
namespace {

constexpr std::string_view claim_magic = "kernkeep-claim-1\n";
constexpr std::string_view awaited_label = "awaits=";
constexpr std::size_t longest_field = 255;

/// These texts reach terminals, and a line break would end the field.
std::string printable(std::string_view text) {
  std::string out(text.substr(0, longest_field));
  std::ranges::replace_if(out, [](char c) { return c < ' ' || c > '~'; }, '?');
  return out;
}

/// Takes a line, and returns what follows its label.
std::string take_value(std::string_view& text) {
  const std::string_view line = take_piece(text, '\n');
  return printable(line.substr(line.find('=') + 1));
}

/// The lines that every release writes.
std::string first_lines(const ClaimRecord& record) {
  return fmt::format("{}token={}\nhost={}\nboot={}\npidns={}\npid={}\njob={}\nbeat={:020}\n",
                     claim_magic, record.token.hex(), record.host, record.boot_id,
                     record.pid_namespace, record.pid, record.job, record.beat);
}

std::vector<Key> parse_awaited(std::string_view text) {
  std::vector<Key> tokens;
  if (!text.starts_with(awaited_label)) return tokens;
  text.remove_prefix(awaited_label.size());
  while (tokens.size() < most_awaited && text.find(',') != std::string_view::npos) {
    const auto token = Key::from_hex(take_piece(text, ','));
    if (!token) break;
    tokens.push_back(*token);
  }
  return tokens;
}

}  // namespace

ClaimRecord ClaimRecord::of_this_process(const Key& token) {
  return {token,
          printable(os::host_name()),
          printable(os::boot_id()),
          printable(os::pid_namespace()),
          ::getpid(),
          printable(os::batch_job())};
}

std::optional<ClaimRecord> ClaimRecord::parse(std::string_view text) {
  if (!text.starts_with(claim_magic)) return std::nullopt;
  std::string_view rest = text.substr(claim_magic.size());
  ClaimRecord record;
  record.token = Key::from_hex(take_value(rest)).value_or(Key{});
  record.host = take_value(rest);
  record.boot_id = take_value(rest);
  record.pid_namespace = take_value(rest);
  record.pid = number_in<std::int32_t>(take_value(rest)).value_or(0);
  record.job = take_value(rest);
  record.beat = number_in<std::uint64_t>(take_value(rest)).value_or(0);
  // A wrong label or value cannot give the same text back. Later releases may add lines.
  if (record.pid <= 0 || !text.starts_with(first_lines(record))) return std::nullopt;
  record.awaited = parse_awaited(rest);
  return record;
}

std::string ClaimRecord::text() const {
  std::string lines = first_lines(*this).append(awaited_label);
  for (const Key& each : awaited) lines += each.hex() + ',';
  return lines + '\n';
}

std::string ClaimRecord::holder() const {
  return fmt::format("process {} on {}{}", pid, host, job.empty() ? "" : " (job " + job + ")");
}

bool ClaimRecord::holder_is_dead() const {
  // Machines restored from one snapshot share a boot id, but seldom a name.
  const ClaimRecord here = of_this_process({});
  return !boot_id.empty() && boot_id == here.boot_id && host == here.host &&
         !pid_namespace.empty() && pid_namespace == here.pid_namespace && os::has_ended(pid);
}

std::optional<std::string> read_claim(const std::string& path) {
  // Opened afresh each time: on NFS only that is sure to show another client's latest write.
  const auto file = os::File::open(path);
  return file ? std::optional(file->read(0, longest_claim)) : std::nullopt;
}

}  // namespace kernkeep::inline v1::store
