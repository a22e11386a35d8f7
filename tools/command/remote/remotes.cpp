#include "command/remote/remotes.hpp"

#include <fmt/core.h>

#include "cachekey/text.hpp"

namespace kernkeep::inline v1::command {
namespace {

using store::Answer;

Settings without_cache(Settings settings) {
  settings.cache_dir.clear();
  return settings;
}

/// The helper lists only what has the name of an entry.
store::StoredFile file_of(const Answer& answer) {
  const std::size_t slash = answer.name.find('/');
  const std::string file = answer.name.substr(slash + 1);
  const store::FileName name = store::parse_file_name(file).value();
  const auto written = os::WallClock::from_time_t(static_cast<std::time_t>(answer.written));
  return {store::Space::from_directory(answer.name.substr(0, slash)).value(),
          file,
          fmt::format("{}/{}", answer.place, answer.name),
          name.name,
          name.key,
          {.size = answer.size, .modified = written}};
}

}  // namespace

Remotes::Remotes(Settings settings) : settings_(without_cache(std::move(settings))) {}

void Remotes::require() const {
  if (is_set()) return;
  throw bad_input("there is no remote; set KERNKEEP_REMOTE to s3://bucket/prefix");
}

RemoteSurvey Remotes::list(std::vector<std::string>& faults) {
  require();
  RemoteSurvey survey;
  for (const Answer& answer : session_.ask(store::Verb::list)) {
    add_new(faults, answer.faults);
    add_new(survey.remarks, answer.causes);
    if (answer.kind == Answer::Kind::entry) survey.entries.push_back(file_of(answer));
    if (answer.kind == Answer::Kind::claim) {
      survey.claims.push_back({file_of(answer), store::ClaimRecord::parse(answer.content)});
    }
  }
  return survey;
}

std::optional<std::string> Remotes::place_of(const store::Space& space, const std::string& file,
                                             std::vector<std::string>& faults) {
  if (!is_set()) return std::nullopt;
  const std::string name = fmt::format("{}/{}", space.directory(), file);
  const Answer answer = session_.ask(store::Verb::find, {name}).at(0);
  add_new(faults, answer.faults);
  if (answer.kind != Answer::Kind::entry) return std::nullopt;
  return fmt::format("{}/{}", answer.place, name);
}

}  // namespace kernkeep::inline v1::command
