#include "failures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "message.hpp"

namespace kernkeep::inline v1::mpi {

void Failures::add(int rank, std::string_view host, const Error& error) {
  add({error.code(), error.summary(), error.causes()}, {{rank, rank, std::string(host)}});
}

void Failures::add(Failure failure, std::vector<Run> runs) {
  if (!places_.contains(failure)) {
    if (text_size_ > most_detail) {
      std::size_t end = std::min(failure.summary.size(), brief_summary);
      while (end > 0 && (failure.summary[end] & 0xC0) == 0x80) --end;  // Whole UTF-8 characters.
      failure.summary.resize(end);
      failure.causes = {"(details left out: too many ranks failed in different ways)"};
    }
    text_size_ += failure.summary.size();
    for (const std::string& cause : failure.causes) text_size_ += cause.size();
  }
  std::vector<Run>& known = places_[std::move(failure)];
  for (Run& run : runs) {
    if (!known.empty() && known.back().last + 1 == run.first && known.back().host == run.host) {
      known.back().last = run.last;
    } else {
      known.push_back(std::move(run));
    }
  }
}

std::string Failures::encode() const {
  std::string message;
  for (const auto* entry : in_rank_order()) {
    const auto& [failure, runs] = *entry;
    put(message, failure.code, failure.summary, failure.causes.size());
    for (const std::string& cause : failure.causes) put(message, cause);
    put(message, runs.size());
    for (const Run& run : runs) put(message, run.first, run.last, run.host);
  }
  return message;
}

void Failures::append(std::string_view encoded) {
  for (MessageReader reader(encoded); reader.more();) {
    Failure failure{reader.number<ErrorCode>(), std::string(reader.text()), {}};
    failure.causes.resize(reader.number<std::size_t>());
    for (std::string& cause : failure.causes) cause = reader.text();
    std::vector<Run> runs(reader.number<std::size_t>());
    for (Run& run : runs) {
      run = {reader.number<int>(), reader.number<int>(), std::string(reader.text())};
    }
    add(std::move(failure), std::move(runs));
  }
}

auto Failures::in_rank_order() const -> std::vector<const Places::value_type*> {
  std::vector<const Places::value_type*> entries;
  entries.reserve(places_.size());
  for (const auto& entry : places_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, [](const auto* entry) { return entry->second.front().first; });
  return entries;
}

/// As in "ranks 0-3, 6 on n1; 8 on n2".
std::string Failures::describe(const std::vector<Run>& runs) {
  std::string text = runs.front().first == runs.back().last ? "rank " : "ranks ";
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[i];
    text += std::to_string(run.first);
    if (run.last != run.first) text += fmt::format("-{}", run.last);
    if (i + 1 == runs.size()) {
      text += fmt::format(" on {}", run.host);
    } else {
      text += runs[i + 1].host == run.host ? ", " : fmt::format(" on {}; ", run.host);
    }
  }
  return text;
}

std::vector<std::string> Failures::lines() const {
  std::vector<std::string> lines;
  for (const auto* entry : in_rank_order()) {
    const auto& [failure, runs] = *entry;
    lines.push_back(fmt::format("{}: {}", describe(runs), failure.summary));
    for (const std::string& cause : failure.causes) lines.push_back("  " + cause);
  }
  return lines;
}

Error Failures::as_error(int ranks) const {
  int failed = 0;
  for (const auto& [failure, runs] : places_) {
    for (const Run& run : runs) failed += run.last - run.first + 1;
  }
  return {in_rank_order().front()->first.code, fmt::format("{} of {} ranks failed", failed, ranks),
          lines()};
}

Error Failures::as_disagreement() const {
  return {ErrorCode::invalid_argument, "the ranks disagree on what to do", lines()};
}

}  // namespace kernkeep::inline v1::mpi
