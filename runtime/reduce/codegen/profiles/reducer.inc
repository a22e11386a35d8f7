// What a user's reducer is given. Its source is read inside a namespace, where it cannot include
// these itself.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

// If it includes <complex.h>, C++'s <complex> must not follow.
#define _GLIBCXX_CCOMPLEX 1
