#include "resolve/difference.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

#include "cachekey/spelling.hpp"
#include "resolve/manifest_entry.hpp"

namespace kernkeep::inline v1::resolve {
namespace {

constexpr std::ptrdiff_t digits_of_a_stamp = 5;
/// Of a time in seconds. A plain number with fewer before its point is a size or a coefficient.
constexpr std::size_t digits_of_a_time = 10;
constexpr std::size_t most_generated_lines = 8;
constexpr std::size_t most_lines_listed = 100;
/// How much of a long line is shown before the place where it differs.
constexpr std::size_t context = 80;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_stamp(std::string_view word) {
  return std::ranges::count_if(word, is_digit) >= digits_of_a_stamp;
}

std::string header_label(const std::string& name) { return "header '" + name + "'"; }

/// Each with its line end, so that a change of only that is seen.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::size_t common_start(const auto& a, const auto& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

Difference compare_files(const Part& stored, const Part& wanted) {
  auto before = lines_of(stored.text);
  auto after = lines_of(wanted.text);
  const std::size_t first = common_start(before, after);
  Difference difference{wanted.label, first + 1};
  if (first < before.size()) difference.stored = before[first];
  if (first < after.size()) difference.wanted = after[first];

  // Lines that only moved down count for nothing.
  std::ranges::sort(before);
  std::ranges::sort(after);
  std::vector<std::string_view> shared;
  std::ranges::set_intersection(before, after, std::back_inserter(shared));
  difference.extent =
      std::max<std::size_t>(1, std::max(before.size(), after.size()) - shared.size());
  return difference;
}

std::string excerpt(const std::optional<std::string>& text,
                    const std::optional<std::string>& other) {
  if (!text) return "(none)";
  const std::size_t same = other ? common_start(*text, *other) : 0;
  const std::string_view rest = std::string_view(*text).substr(same - std::min(same, context));
  const bool only_blanks_differ = other && trim(*text) == trim(*other);
  return quote((same > context ? "..." : "") + std::string(only_blanks_differ ? rest : trim(rest)));
}

bool changes_like_a_stamp(const Difference& difference) {
  if (!difference.stored || !difference.wanted) return false;
  const std::size_t at = common_start(*difference.stored, *difference.wanted);
  const std::string_view start = std::string_view(*difference.wanted).substr(0, at);
  if (start.find("//") != std::string_view::npos || start.find("/*") != std::string_view::npos)
    return true;
  const auto is_in_stamp = [&](std::string_view line) {
    constexpr std::string_view separators = " \t\n\"'(){}[]<>,;=+*";
    const std::size_t from = start.find_last_of(separators) + 1;
    const std::string_view word = line.substr(from, line.find_first_of(separators, at) - from);
    const bool is_number = word.find_first_not_of("0123456789.-eEfFuUlL") == std::string_view::npos;
    return is_stamp(word) &&
           (!is_number || word.substr(0, word.find('.')).size() >= digits_of_a_time);
  };
  return is_in_stamp(*difference.stored) && is_in_stamp(*difference.wanted);
}

/// Two releases wrote recipes for one entry. How their texts differ is of no use to anyone, but for
/// the first revision that was raised.
std::vector<Difference> as_another_revision(const std::vector<Difference>& differences) {
  std::vector<Difference> kept;
  const auto revision = std::ranges::find_if(differences, [](const Difference& each) {
    return each.what == "kernel ABI" || each.what.starts_with("define");
  });
  if (revision == differences.end()) return differences;
  kept.push_back({"kernel ABI", 0, revision->stored, revision->wanted});
  std::ranges::copy_if(differences, std::back_inserter(kept),
                       [](const Difference& each) { return each.what == "target"; });
  return kept;
}

}  // namespace

std::vector<Part> parts_of(const Identity& identity) {
  const Recipe& recipe = identity.recipe;
  std::vector<Part> parts{{"source", recipe.source, true}};
  for (const auto& [name, text] : recipe.headers) {
    parts.push_back({header_label(name), text, true});
  }
  for (const auto& [name, value] : recipe.defines) {
    parts.push_back({name == abi_define ? "kernel ABI" : "define '" + name + "'", value});
  }
  parts.push_back({"options", fmt::format("{}", fmt::join(recipe.options, " "))});
  parts.push_back({"entries", fmt::format("{}", fmt::join(recipe.entries, " "))});
  parts.push_back({"language", recipe.language == Language::c ? "c" : "c++"});
  parts.push_back({"name", recipe.name});
  parts.push_back({"target", std::string(name_of(identity.target))});
  return parts;
}

std::string Difference::describe() const {
  return fmt::format("{}{}: {} -> {}{}", what, line > 0 ? fmt::format(", line {}", line) : "",
                     excerpt(stored, wanted), excerpt(wanted, stored),
                     extent > 1 ? fmt::format(" ({} lines differ)", extent) : "");
}

std::vector<Difference> compare(const Identity& stored, const Identity& wanted) {
  std::map<std::string, Part> unmatched;
  for (const Part& part : parts_of(stored)) unmatched.emplace(part.label, part);
  const auto summary = [](const Part& part) {
    return part.is_file ? fmt::format("{} bytes", part.text.size()) : part.text;
  };

  std::vector<Difference> differences;
  for (const Part& part : parts_of(wanted)) {
    const auto match = unmatched.extract(part.label);
    if (!match) {
      differences.push_back({part.label, 0, std::nullopt, summary(part)});
    } else if (const Part& old = match.mapped(); old.text != part.text) {
      differences.push_back(part.is_file ? compare_files(old, part)
                                         : Difference{part.label, 0, old.text, part.text});
    }
  }
  for (const auto& [label, part] : unmatched) differences.push_back({label, 0, summary(part)});
  if (const auto entry = carried_entry(wanted.recipe)) {
    const bool same_kernel =
        entry == carried_entry(stored.recipe) && stored.recipe.name == wanted.recipe.name;
    if (same_kernel) return as_another_revision(differences);
    // The entry only says again what the other parts do.
    const std::string label = header_label(entry_header);
    if (differences.size() > 1) {
      std::erase_if(differences, [&](const Difference& each) { return each.what == label; });
    }
  }
  return differences;
}

Part identity_part(std::string_view identity) { return {"identity", std::string(identity), true}; }

std::vector<Difference> compare_identities(std::string_view stored, std::string_view wanted) {
  std::vector<std::string_view> before = lines_of(stored);
  std::vector<std::string_view> after = lines_of(wanted);
  const std::size_t first = common_start(before, after);
  while (before.size() > first && after.size() > first && before.back() == after.back()) {
    before.pop_back();
    after.pop_back();
  }
  // How many more of each line are yet to come in the stored identity than in the wanted one.
  std::unordered_map<std::string_view, std::ptrdiff_t> surplus;
  for (const std::string_view line : std::span(before).subspan(first)) ++surplus[line];
  for (const std::string_view line : std::span(after).subspan(first)) --surplus[line];

  std::vector<Difference> differences;
  for (std::size_t i = first, j = first; i < before.size() || j < after.size();) {
    const bool in_both = i < before.size() && j < after.size();
    if (in_both && before[i] == after[j]) {
      ++i;
      ++j;
      continue;
    }
    const bool gone = i < before.size() && (!in_both || surplus[before[i]] > 0);
    const bool added = j < after.size() && (!in_both || surplus[after[j]] < 0);
    Difference difference{"identity", j + 1};
    if (gone || !added) {
      --surplus[before[i]];
      difference.stored = before[i++];
    }
    if (added || !gone) {
      ++surplus[after[j]];
      difference.wanted = after[j++];
    }
    if (differences.size() < most_lines_listed) {
      differences.push_back(std::move(difference));
    } else {
      ++differences.back().extent;
    }
  }
  return differences;
}

std::string family_of(std::string_view name) {
  std::string family;
  while (!name.empty()) {
    const std::size_t length = name.find_first_not_of("0123456789abcdefABCDEF-_");
    const std::string_view run = name.substr(0, std::max<std::size_t>(length, 1));
    family += is_stamp(run) ? "#" : run;
    name.remove_prefix(run.size());
  }
  return family;
}

bool looks_generated(const std::vector<Difference>& differences) {
  std::size_t lines = 0;
  for (const Difference& difference : differences) lines += difference.extent;
  return lines > 0 && lines <= most_generated_lines &&
         std::ranges::none_of(differences, &Difference::is_circumstance) &&
         std::ranges::all_of(differences, changes_like_a_stamp);
}

}  // namespace kernkeep::inline v1::resolve
