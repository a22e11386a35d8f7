// Precompiled for built-in reductions. Each reads back only the templates that it uses.
#define KERNKEEP_EVERY_WORD
#include <kernkeep/reduction>
