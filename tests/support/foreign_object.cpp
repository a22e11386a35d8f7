// What tests load from bytes. It has a variable and a constructor, and needs the C library.

#include <cfenv>
#include <cstdlib>

namespace {

int calls = 0;

/// As the start-up code of -ffast-math does.
[[gnu::constructor]] void change_modes() { std::fesetround(FE_UPWARD); }

}  // namespace

extern "C" int twice(int x) { return 2 * x; }
extern "C" int count_calls() { return ++calls; }
extern "C" long parse(const char* text) { return std::strtol(text, nullptr, 10); }
