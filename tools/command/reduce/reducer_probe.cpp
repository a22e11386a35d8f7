#include "command/reduce/reducer_probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cachekey/spelling.hpp"
#include "reduce/array/types.hpp"
#include "resolve/kernel_cache.hpp"
#include "resolve/reductions.hpp"

namespace kernkeep::inline v1::command {
namespace {

using Kind = CustomReducer::Kind;

constexpr const char* probe_entry = "kernkeep_reducer_probe";
constexpr std::size_t longest_label = 48;
/// The probe has one parameter more, which is kept only if all are: for an index that is not known.
constexpr int most_parameters = 256;

// The probe calls whichever functions the reducer has, with parameters that are each read from a
// string of their own, such as "<mergeable 2>". The optimiser drops those that nothing uses, so the
// strings that are left in the object are the answer. Bundles match by key, so this text is a
// stored format.
constexpr const char* probe_source = R"(#include <cmath>
#include <cstdint>
#pragma clang attribute push([[gnu::always_inline]], apply_to = function)
namespace {
namespace reducer {
using T = KERNKEEP_ELEMENT;
using Index = __INT64_TYPE__;
#include KERNKEEP_REDUCER
#define KERNKEEP_CALLER(f) \
  struct kernkeep_##f { \
    static auto call(int, const double* p, auto&... a) -> decltype(f(a..., p)) { return f(a..., p); } \
    static auto call(long, const double*, auto&... a) -> decltype(f(a...)) { return f(a...); } \
  };
KERNKEEP_CALLER(init) KERNKEEP_CALLER(step) KERNKEEP_CALLER(merge) KERNKEEP_CALLER(finish)
KERNKEEP_CALLER(reduce)
}
template <class Init, class Step, class Merge, class Finish, class Reduce, class T>
void kernkeep_call_all(void* const* memory, T* x, reducer::Index n, double* out, const double* p) {
  if constexpr (requires(decltype(Init::call(0, p)) s) {
    Step::call(0, p, s, *x); Merge::call(0, p, s, s); Finish::call(0, p, s, n);
  }) {
    using Own = __remove_cvref(decltype(Init::call(0, p)));
    const auto state = [&](int i) -> Own& { return *static_cast<Own*>(memory[i]); };
    out[0] = "<mergeable defined>"[n];
    const double own[] = {KERNKEEP_PARAMETERS("mergeable")};
    state(0) = Init::call(0, own);
    Step::call(0, own, state(1), *x);
    Merge::call(0, own, state(2), state(3));
    out[1] = static_cast<double>(Finish::call(0, own, state(4), n));
  }
  if constexpr (requires { static_cast<double>(Reduce::call(0, p, x, n)); }) {
    out[2] = "<gathered defined>"[n];
    const double own[] = {KERNKEEP_PARAMETERS("gathered")};
    out[3] = static_cast<double>(Reduce::call(0, own, x, n));
  }
}
}
#pragma clang attribute pop
extern "C" void kernkeep_reducer_probe(void* const* memory, reducer::T* x, reducer::Index n,
                                       double* out) {
  kernkeep_call_all<reducer::kernkeep_init, reducer::kernkeep_step, reducer::kernkeep_merge,
      reducer::kernkeep_finish, reducer::kernkeep_reduce>(memory, x, n, out, nullptr);
}
)";

std::string parameter_list() {
  std::string list;
  for (int i = 0; i <= most_parameters; ++i) list += fmt::format("KERNKEEP_P(kind,{}),", i);
  return list;
}

/// The reducer's `T`.
std::string element_type(DType type) {
  if (type == DType::boolean) return "bool";
  if (engine::is_float(type)) return size_of(type) < sizeof(double) ? "float" : "double";
  return fmt::format("__{}INT{}_TYPE__", engine::is_signed(type) ? "" : "U", 8 * size_of(type));
}

}  // namespace

Recipe probe_recipe(const CustomReducer& reducer, DType type) {
  std::string label = reducer.name.substr(0, longest_label);
  std::ranges::replace_if(label, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const std::string header = "reducer/" + (label.empty() ? "custom" : label);
  return {.name = fmt::format("{}-{}-probe", label, name_of(type)),
          .source = probe_source,
          .headers = {{header, reducer.source}},
          .defines = {{"KERNKEEP_ELEMENT", element_type(type)},
                      {resolve::probe_define, '"' + header + '"'},
                      {"KERNKEEP_P(kind,i)", R"(double(("<" kind " " #i ">")[n]))"},
                      {"KERNKEEP_PARAMETERS(kind)", parameter_list()}},
          .options = {"-O2"},
          .entries = {probe_entry}};
}

bool is_probe(const Recipe& recipe) { return recipe.entries.contains(probe_entry); }

ReducerProbe::ReducerProbe(const CustomReducer& reducer, DType type, const Settings& settings)
    : name_(reducer.name) {
  const Recipe recipe = probe_recipe(reducer, type);
  const resolve::Order order(recipe, settings.target.value_or(host_target()), false);
  const resolve::Order* const orders[] = {&order};
  resolve::Delivery delivery = std::move(resolve::KernelCache(settings).fetch(orders).front());
  if (const Error* const error = std::get_if<Error>(&delivery)) throw Error(*error);
  object_ = std::get<std::string>(std::move(delivery));
}

bool ReducerProbe::has_marker(Kind kind, std::string_view what) const {
  const char* const prefix = kind == Kind::mergeable ? "mergeable" : "gathered";
  return object_.find(fmt::format("<{} {}>", prefix, what)) != std::string::npos;
}

Kind ReducerProbe::kind() const {
  for (const Kind each : {Kind::mergeable, Kind::gathered}) {
    if (has_marker(each, "defined")) return each;
  }
  throw Error(ErrorCode::compile_failed,
              fmt::format("reducer {} has neither init, step, merge and finish, nor reduce, with "
                          "the right arguments; give its kind to see what the compiler lacks",
                          quote(name_)));
}

int ReducerProbe::parameters(Kind kind) const {
  if (has_marker(kind, std::to_string(most_parameters))) return 1;
  int count = most_parameters;
  while (count > 0 && !has_marker(kind, std::to_string(count - 1))) --count;
  return count;
}

}  // namespace kernkeep::inline v1::command
