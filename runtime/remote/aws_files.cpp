#include "remote/aws_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cachekey/text.hpp"
#include "remote/text_file.hpp"

namespace kernkeep::inline v1::remote {
namespace {

/// A comment after a value needs a blank before it, since a value may hold # or ;.
std::string_view without_comment(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_word = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
    if (starts_word && (line[i] == '#' || line[i] == ';')) return line.substr(0, i);
  }
  return line;
}

std::string section_name(std::string_view inside) {
  inside = trim(inside);
  const std::size_t blank = inside.find_first_of(" \t");
  const std::string_view first = inside.substr(0, blank);
  if (blank == std::string_view::npos || (first != "profile" && first != "services")) {
    return std::string(unquoted(inside));
  }
  return fmt::format("{} {}", first, unquoted(inside.substr(blank)));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return lower;
}

}  // namespace

AwsFile parse_aws_file(std::string_view text, std::string_view what) {
  AwsFile file;
  AwsSection* section = nullptr;
  std::string parent;
  std::size_t parent_indent = 0;
  std::size_t number = 0;
  for (const std::string& raw : lines_of(text)) {
    ++number;
    const std::string_view line = trim(without_comment(raw));
    if (line.empty()) continue;
    if (line.starts_with('[') && line.find(']') != std::string_view::npos) {
      section = &file[section_name(line.substr(1, line.find(']') - 1))];
      parent.clear();
      continue;
    }
    const std::size_t equals = line.find_first_of("=:");
    const std::size_t indent = raw.find_first_not_of(" \t");
    if (section && equals == std::string_view::npos && indent > parent_indent) {
      continue;  // A value of several lines, which none of ours is.
    }
    if (!section || equals == std::string_view::npos) {
      throw bad_input("line {} of {} is {}", number, what,
                      section ? "not `name = value`" : "above the first [section]");
    }
    const std::string name = lower_case(trim(line.substr(0, equals)));
    std::string_view value = trim(line.substr(equals + 1));
    if (name == "credential_process") {  // The shell knows its own quotes and comments.
      value = trim(std::string_view(raw).substr(indent + equals + 1));
    } else {
      value = unquoted(value);
    }
    if (!parent.empty() && indent > parent_indent) {
      (*section)[fmt::format("{}.{}", parent, name)] = value;
      continue;
    }
    (*section)[name] = value;
    parent = value.empty() ? name : "";
    parent_indent = indent;
  }
  return file;
}

}  // namespace kernkeep::inline v1::remote
