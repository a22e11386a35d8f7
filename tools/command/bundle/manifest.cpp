#include "command/bundle/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "cachekey/identity.hpp"
#include "cachekey/text.hpp"
#include "command/bundle/toml.hpp"
#include "command/cli/file.hpp"
#include "command/reduce/reducer_probe.hpp"
#include "command/reduce/reducers.hpp"
#include "jit/check.hpp"
#include "jit/options.hpp"
#include "kernkeep/reduce.hpp"
#include "reduce/call/coverage.hpp"
#include "reduce/ops/reducer_options.hpp"

namespace kernkeep::inline v1::command {
namespace {

using Fields = TomlValue::Fields;
constexpr std::size_t most_kernels = 100'000;
/// Each kernel has its own copy of a source, so a short manifest could stand for any size.
constexpr std::size_t most_bytes = 1 << 30;

const TomlValue* find(const Fields& fields, std::string_view key) {
  const auto found = fields.find(key);
  return found == fields.end() ? nullptr : found->second;
}

std::span<const TomlValue> items(const Fields& fields, std::string_view key) {
  return fields.contains(key) ? fields.at(key)->items() : std::span<const TomlValue>();
}

std::span<const TomlValue> members(const Fields& fields, std::string_view key) {
  return fields.contains(key) ? fields.at(key)->members() : std::span<const TomlValue>();
}

std::span<const TomlValue> required(const TomlValue& table, const Fields& fields,
                                    std::string_view key) {
  const auto given = items(fields, key);
  if (given.empty()) table.refuse(fmt::format("this table needs at least one of '{}'", key));
  return given;
}

void require_one_of(const TomlValue& table, const Fields& fields, std::string_view one,
                    std::string_view other) {
  if (fields.contains(one) != fields.contains(other)) return;
  table.refuse(fmt::format("this table needs either '{}' or '{}'", one, other));
}

/// The command line and the C API take several names in one text, so people try that here.
void refuse_commas(const std::string& text) {
  if (text.find(',') == std::string::npos) return;
  throw bad_input(R"({} has a comma; write several as a list: ["a", "b"])", quote(text));
}

Op parse_one_op(const std::string& text) {
  refuse_commas(text);
  return parse_op(text);
}

/// A view with no elements, from a text such as "big-endian int16 as float32".
View parse_type(const std::string& text) {
  constexpr std::string_view orders[] = {"little-endian", "big-endian"};
  constexpr std::string_view as[] = {"as"};
  refuse_commas(text);
  std::istringstream words(text);
  const auto next = [&] {
    std::string word;
    words >> word;
    return word;
  };
  std::string word = next();
  const auto order = find_name(word, orders);
  View view(nullptr, parse_dtype(order ? next() : word), {0},
            order == 1 ? std::endian::big : std::endian::little);
  while (!(word = next()).empty()) {
    if (!find_name(word, as)) {
      throw bad_input("expected a type such as 'float32' or 'int16 as float32', not {}",
                      quote(text));
    }
    view = view.cast(parse_dtype(next()));
  }
  return view;
}

/// Each input with each of the masks or weights in `choices`, where false is none.
std::vector<Input> combine(const std::vector<Input>& inputs, std::span<const TomlValue> choices,
                           const char* usual_type, Input (Input::*attach)(const View&) const) {
  if (choices.empty()) return inputs;
  if (inputs.size() * choices.size() > most_kernels) {
    choices[0].refuse("there are too many combinations");
  }
  std::vector<Input> combined;
  for (const TomlValue& choice : choices) {
    const bool is_truth = choice.is_truth();
    const std::string type = is_truth ? usual_type : choice.text();
    for (const Input& input : inputs) {
      combined.push_back(is_truth && !choice.truth() ? input : concerning(choice.place(), [&] {
        return (input.*attach)(parse_type(type));
      }));
    }
  }
  return combined;
}

std::vector<Input> inputs_of(const TomlValue& table, const Fields& fields) {
  require_one_of(table, fields, "dtypes", "expression");
  std::vector<Input> inputs;
  if (const TomlValue* const expression = find(fields, "expression")) {
    std::vector<std::pair<std::string, View>> views;
    for (const TomlValue& view : members(fields, "views")) {
      views.emplace_back(view.key(), view.as(parse_type));
    }
    inputs.push_back(
        expression->as([&](const std::string& text) { return Input::expression(text, views); }));
  } else {
    if (const TomlValue* const views = find(fields, "views")) {
      views->refuse("'views' needs an 'expression'");
    }
    for (const TomlValue& type : required(table, fields, "dtypes")) {
      inputs.emplace_back(type.as(parse_type));
    }
  }
  inputs = combine(inputs, items(fields, "mask"), "bool", &Input::where);
  return combine(inputs, items(fields, "weights"), "float64", &Input::weighted);
}

/// The options to make kernels with, one for each choice of `entry_weights`. A quantile must have a
/// q, which no kernel depends on.
std::vector<Options> options_of(const Fields& fields, std::span<const engine::DomainKind> domains) {
  std::vector<Options> each;
  for (const TomlValue& choice : items(fields, "entry_weights")) {
    Options& options = each.emplace_back(Options{.q = 0.0});
    if (choice.is_truth() && !choice.truth()) continue;
    if (std::ranges::count(domains, engine::DomainKind::lists) == 0) {
      choice.refuse("'entry_weights' needs \"groups\" among the 'domains'");
    }
    const DType type = choice.is_truth() ? DType::float64 : choice.as(parse_dtype);
    const Groups none(std::vector{0}, std::vector<int>{});
    options.groups = none.weighted({nullptr, type, {0}});
  }
  if (each.empty()) each.push_back({.q = 0.0});
  return each;
}

std::vector<engine::DomainKind> domains_of(const Fields& fields) {
  const TomlValue* const listed = find(fields, "domains");
  if (!listed) return {engine::usual_domains.begin(), engine::usual_domains.end()};
  if (listed->items().empty()) listed->refuse("'domains' needs at least one");
  std::vector<engine::DomainKind> domains;
  for (const TomlValue& item : listed->items()) {
    domains.push_back(item.as([](const std::string& name) {
      refuse_commas(name);
      return static_cast<engine::DomainKind>(choose_name(name, engine::domain_names, "domain"));
    }));
  }
  return domains;
}

Language parse_language(std::string_view name) {
  constexpr std::string_view other_names[] = {"cpp", "cxx"};
  constexpr std::string_view names[] = {"c", "c++"};
  if (find_name(name, other_names)) return Language::cxx;
  return choose_name(name, names, "language") == 0 ? Language::c : Language::cxx;
}

class Reader {
 public:
  Reader(std::filesystem::path directory, const std::vector<std::string>& bundles)
      : directory_(std::move(directory)), bundles_(&bundles) {}

  Manifest read(const TomlValue& document) && {
    const Fields fields = document.fields({"reduction", "kernel"});
    for (const TomlValue& table : items(fields, "reduction")) read_reduction(table);
    for (const TomlValue& table : items(fields, "kernel")) read_kernel(table);
    return std::move(manifest_);
  }

 private:
  std::filesystem::path path_of(const TomlValue& value) const {
    if (value.text().find('\0') != std::string::npos) value.refuse("a path cannot have a NUL");
    return directory_ / value.text();
  }

  /// Applies `read` to the file that `value` names.
  std::string read_file(const TomlValue& value, const auto& read) {
    const std::string path = path_of(value);
    manifest_.files.push_back(path);
    return concerning(value.place() + ": " + shown(path), [&] { return read(path); });
  }

  void add(Recipe recipe, const TomlValue& table) {
    if (manifest_.kernels.size() == most_kernels) {
      table.refuse(fmt::format("a manifest may list at most {} kernels", most_kernels));
    }
    concerning(table.place(), [&] { jit::check_recipe(recipe); });
    bytes_ += encode_identity(recipe, {}).size();
    if (bytes_ > most_bytes) {
      table.refuse(fmt::format("the sources of its kernels come to over {} GiB", most_bytes >> 30));
    }
    manifest_.kernels.push_back({std::move(recipe), table.place()});
  }

  std::vector<std::string> add_headers(Recipe& recipe,
                                       const std::vector<std::string>& directories) {
    if (directories.empty()) return {};
    Settings settings = Settings::from_environment();
    settings.path.insert(settings.path.begin(), bundles_->begin(), bundles_->end());
    settings.no_compile = true;  // Reading a manifest writes no record to the cache.
    settings.remote.clear();     // So asking would cost a round trip for each kernel, in vain.
    return resolve::add_includes(recipe, directories, std::make_shared<store::Tiers>(settings),
                                 &manifest_.include_records);
  }

  CustomReducer::Kind probed_kind(const CustomReducer& custom, DType type) const {
    Settings settings = Settings::from_environment();
    settings.path.insert(settings.path.begin(), bundles_->begin(), bundles_->end());
    settings.no_compile = false;
    return ReducerProbe(custom, type, settings).kind();
  }

  Reducer reducer_of(const TomlValue& op, DType type) {
    if (op.kind != TomlValue::Kind::table) return op.as(parse_one_op);
    const Fields fields = op.fields({"name", "file", "source", "kind", "result", "skip_nan"});
    require_one_of(op, fields, "file", "source");
    CustomReducer custom;
    if (const TomlValue* const file = find(fields, "file")) {
      custom.name = path_of(*file).stem();
      custom.source = read_file(*file, read_reducer_source);
    } else {
      custom.source = fields.at("source")->text();
    }
    if (const TomlValue* const name = find(fields, "name")) custom.name = name->text();
    if (const TomlValue* const result = find(fields, "result")) {
      custom.result = result->as(parse_dtype);
    }
    if (const TomlValue* const skip = find(fields, "skip_nan")) custom.skip_nan = skip->truth();
    const TomlValue* const kind = find(fields, "kind");
    custom.kind = kind ? kind->as(parse_kind)
                       : concerning(op.place(), [&] { return probed_kind(custom, type); });
    return concerning(op.place(), [&] { return Reducer(std::move(custom)); });
  }

  void read_reduction(const TomlValue& table) {
    const Fields fields = table.fields(
        {"ops", "dtypes", "expression", "views", "mask", "weights", "entry_weights", "domains"});
    const std::vector<engine::DomainKind> domains = domains_of(fields);
    const std::vector<Input> inputs = inputs_of(table, fields);
    for (const TomlValue& fused : required(table, fields, "ops")) {
      std::vector<Reducer> reducers;
      for (const TomlValue& op : fused.items()) {
        reducers.push_back(reducer_of(op, inputs.front().dtype()));
      }
      for (const Input& input : inputs) {
        for (const Options& options : options_of(fields, domains)) {
          const auto recipes = [&] {
            engine::check_options(reducers, options);
            return engine::covering_recipes(reducers, options, input, domains);
          };
          for (Recipe& recipe : concerning(fused.place(), recipes)) add(std::move(recipe), table);
        }
        // With its probe, `kernkeep reduce` can run a reducer's file where compiling is off.
        for (const Reducer& reducer : reducers) {
          if (reducer.custom()) add(probe_recipe(*reducer.custom(), input.dtype()), table);
        }
      }
    }
  }

  void read_kernel(const TomlValue& table) {
    const Fields fields =
        table.fields({"name", "language", "file", "source", "entries", "defines", "options",
                      "libraries", "imports", "headers", "include_dirs"});
    require_one_of(table, fields, "file", "source");
    Recipe recipe;
    std::vector<std::string> directories;
    if (const TomlValue* const file = find(fields, "file")) {
      // Byte for byte, as the program that asks for this kernel will have read it.
      recipe.source = read_file(*file, [](const std::string& path) {
        return InputFile(path).read_rest(jit::largest_recipe);
      });
      if (path_of(*file).extension() == ".c") recipe.language = Language::c;
      if (!fields.contains("include_dirs")) directories.push_back(path_of(*file).parent_path());
    } else {
      recipe.source = fields.at("source")->text();
    }
    if (const TomlValue* const name = find(fields, "name")) recipe.name = name->text();
    if (const TomlValue* const language = find(fields, "language")) {
      recipe.language = language->as(parse_language);
    }
    const bool exports_all = std::ranges::any_of(items(fields, "options"), [](const auto& option) {
      return option.text() == jit::shared_option;
    });
    for (const TomlValue& entry :
         exports_all ? items(fields, "entries") : required(table, fields, "entries")) {
      recipe.entries.insert(entry.text());
    }
    const auto texts = [&](const char* key) {
      std::vector<std::string> all;
      for (const TomlValue& item : items(fields, key)) all.push_back(item.text());
      return all;
    };
    recipe.options = texts("options");
    jit::add_libraries(recipe, texts("libraries"), texts("imports"));
    for (const TomlValue& header : members(fields, "headers")) {
      recipe.headers[header.key()] = header.text();
    }
    for (const TomlValue& define : members(fields, "defines")) {
      recipe.defines[define.key()] =
          define.kind == TomlValue::Kind::integer ? define.spelling : define.text();
    }
    for (const TomlValue& each : items(fields, "include_dirs")) {
      directories.push_back(path_of(each));
    }
    const auto headers =
        concerning(table.place(), [&] { return add_headers(recipe, directories); });
    manifest_.files.insert(manifest_.files.end(), headers.begin(), headers.end());
    add(std::move(recipe), table);
  }

  std::filesystem::path directory_;
  const std::vector<std::string>* bundles_;
  std::size_t bytes_ = 0;
  Manifest manifest_;
};

}  // namespace

Manifest parse_manifest(std::string_view bytes, const std::string& name,
                        const std::filesystem::path& directory,
                        const std::vector<std::string>& bundles) {
  return Reader(directory.empty() ? "." : directory, bundles).read(parse_toml(bytes, name));
}

}  // namespace kernkeep::inline v1::command
