#include "jit/worker/imports.hpp"

#include <string>

#include "cachekey/targets.hpp"

// The functions that jit/headers declares, and those that LLVM calls of its own accord.
namespace kernkeep::inline v1::worker {
namespace {

constexpr std::string_view libc =
    " memchr memcmp memcpy memmove memset bcmp strcat strchr strcmp strcpy stpcpy strlen strncmp"
    " strncpy strrchr strstr abort abs labs llabs aligned_alloc calloc free malloc posix_memalign"
    " realloc bsearch qsort atof atoi atol strtod strtof strtol strtoul printf snprintf puts"
    " putchar __assert_fail ";

// Each also comes with the suffixes f and l.
constexpr std::string_view libm =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2"
    " expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma llrint"
    " llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow"
    " remainder remquo rint round roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma"
    " trunc y0 y1 yn cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog"
    " conj cpow cproj creal csin csinh csqrt ctan ctanh ";

constexpr std::string_view libgcc =
    " __mulsc3 __muldc3 __multc3 __divsc3 __divdc3 __divtc3 __powisf2 __powidf2 __powitf2"
    " __ashlti3 __ashrti3 __lshrti3 __multi3 __divti3 __modti3 __udivti3 __umodti3"
    " __fixsfti __fixdfti __fixtfti __fixunssfti __fixunsdfti __fixunstfti"
    " __floattisf __floattidf __floattitf __floatuntisf __floatuntidf __floatuntitf"
    " __addtf3 __subtf3 __multf3 __divtf3 __eqtf2 __netf2 __lttf2 __letf2 __gttf2 __getf2"
    " __unordtf2 __extendsftf2 __extenddftf2 __trunctfsf2 __trunctfdf2 __fixtfsi __fixtfdi"
    " __fixunstfsi __fixunstfdi __floatsitf __floatditf __floatunsitf __floatunditf"
    " __extendhftf2 __trunctfhf2 ";

constexpr std::string_view libgcc_x86 =
    " __mulxc3 __divxc3 __powixf2 __fixxfti __fixunsxfti __floattixf __floatuntixf"
    " __extendxftf2 __trunctfxf2 __extendhfsf2 __extendhfdf2 __truncsfhf2 __truncdfhf2"
    " __extendhfxf2 __truncxfhf2 __fixhfti __fixunshfti __floattihf __floatuntihf ";

bool lists(std::string_view list, std::string_view symbol) {
  return list.find(std::string(" ").append(symbol).append(" ")) != std::string_view::npos;
}

}  // namespace

std::optional<std::string_view> library_of(std::string_view symbol, Target target) {
  const bool x86 = info_of(target).architecture.id == Architecture::x86_64;
  const bool suffixed = symbol.ends_with('f') || symbol.ends_with('l');
  if (symbol.find(' ') != std::string_view::npos) return std::nullopt;
  if (lists(libc, symbol) || (x86 && symbol == "__tls_get_addr")) return "libc.so.6";
  if (lists(libm, symbol) || (suffixed && lists(libm, symbol.substr(0, symbol.size() - 1)))) {
    return "libm.so.6";
  }
  if (lists(libgcc, symbol) || (x86 && lists(libgcc_x86, symbol))) return "libgcc_s.so.1";
  return std::nullopt;
}

}  // namespace kernkeep::inline v1::worker
