// Precompiled for the recipes that start with this line.
#include <cmath>
