#include "command/wrap/cached_compile.hpp"

#include "command/wrap/child.hpp"
#include "command/wrap/files.hpp"
#include "os/directory.hpp"

namespace kernkeep::inline v1::command::wrap {
namespace {

Finished run_to_success(const Words& command, const Words& variables = {}) {
  Finished finished = run_child(command, variables);
  if (finished.status != 0) throw CompilerFailed();
  return finished;
}

/// The lines go after the first, which is the machine's, and so before the source's own.
std::string with_lines(std::string identity, std::string_view lines) {
  return identity.insert(identity.find('\n') + 1, lines);
}

}  // namespace

CachedCompile::CachedCompile(const Words& command, const Unit& unit, const Machine& machine,
                             const Settings& settings)
    : command_(&command), unit_(&unit), machine_(machine), settings_(&settings) {
  if (unit.source == "-") keep_standard_input();
  for (const Words& preprocessor : unit.preprocessors) {
    // Its messages are part of the identity, so they must not depend on the user's language.
    Finished finished = run_to_success(preprocessor, {"LC_ALL=C"});
    preprocessed_.add(outputs_.emplace_back(std::move(finished.output)), finished.errors);
  }
  identity_ = identify(command, unit, preprocessed_, machine, settings);
}

Result CachedCompile::get(const Store& store) const {
  if (unit_->dependency_command) run_to_success(*unit_->dependency_command);
  std::string identity = with_lines(identity_.portable, identity_.debug_names);
  std::optional<Result> first = peek(store, identity);
  // Where nothing may be compiled, an object whose debug information names other places will do.
  if (!first && settings_->no_compile && !identity_.debug_names.empty()) {
    first = peek(store, identity_.portable);
    if (first) identity = identity_.portable;
  }
  if (!first || unmet_conditions(*first).empty()) first = find_or_compile(store, identity);
  const std::string conditions = unmet_conditions(*first);
  Result result = conditions.empty() ? std::move(*first)
                                     : find_or_compile(store, with_lines(identity, conditions));
  result.rename_files(preprocessed_.names());
  return result;
}

std::optional<Result> CachedCompile::peek(const Store& store, const std::string& identity) const {
  const auto payload = store.uncounted().find(compiler_namespace, identity, preprocessed_.label());
  return payload ? Result::decode(*payload) : std::nullopt;
}

Result CachedCompile::find_or_compile(const Store& store, const std::string& identity) const {
  auto found = store.get_or_claim(compiler_namespace, identity, preprocessed_.label());
  if (const std::string* payload = std::get_if<std::string>(&found)) {
    if (auto result = Result::decode(*payload)) return std::move(*result);
    store.discard(compiler_namespace, identity, *payload, preprocessed_.label());
    throw Uncacheable("the stored entry cannot be read");
  }
  auto& claim = std::get<Store::Claim>(found);
  try {
    Result result = compile();
    // Only the preprocessor can tell that no other header has appeared on the search path.
    if (CachedCompile(*command_, *unit_, machine_, *settings_).identity_ == identity_) {
      claim.put(result.encode());
    } else {
      claim.give_up("a file changed during the compile", {});
    }
    return result;
  } catch (const Uncacheable& why) {
    claim.give_up(why.what(), why.detail);
    throw CompilerFailed();  // It is logged, and what is left to do is the same.
  }
}

Result CachedCompile::compile() const {
  for (const std::string& output : outputs_) require_no_assembler_input(output);
  // No one else writes here, and whatever appears beside the object is more than we can store.
  const ScratchFolder folder;
  const std::string object = folder.path() + "/object.o";
  Words command = joined(unit_->compile, {"-o", object});
  if (unit_->has_dependency_file) command = joined(command, {"-MF", object + ".d"});
  if (is_colour_terminal()) command = joined(command, unit_->colour_options);
  Finished finished = run_to_success(command);

  os::remove_file(object + ".d");
  std::optional<std::string> bytes = read_file(object);
  if (!bytes) throw Uncacheable("it makes no object");
  if (os::list_directory(folder.path()).size() > 1 || !finished.output.empty()) {
    throw Uncacheable("the compiler writes more than an object");
  }
  return Result::of(std::move(*bytes), std::move(finished.errors), preprocessed_);
}

std::string CachedCompile::unmet_conditions(const Result& first) const {
  std::string lines = first.name_conditions(preprocessed_.names());
  if (lines == first.name_conditions(first.names)) lines.clear();
  // Likewise, warnings in another language are better than no object.
  const std::string style = current_message_style();
  if (style != first.message_style && (!settings_->no_compile || !lines.empty())) {
    lines += first.message_conditions(style);
  }
  return lines;
}

}  // namespace kernkeep::inline v1::command::wrap
