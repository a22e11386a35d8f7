# Run at build time. Writes OUTPUT, the header <kernkeep/reduction> of the kernels in KERNELS.
#
# A recipe says which words it uses, and this header includes the files that define them: parsing
# all the others would take a fifth of the compile. A file's words are the aliases that it declares
# in `namespace kernkeep::words`. The precompiled form has them all.

# A state stays in registers only if all that touches it is inlined.
set(text [=[
#pragma clang attribute push([[gnu::always_inline]], apply_to = function)
#include <kernkeep/kernels/reduction.hpp>
#ifdef KERNKEEP_KERNEL_ABI
static_assert(KERNKEEP_KERNEL_ABI == kernkeep::kernels::abi_revision,
              "this recipe is for another kernel ABI");
#endif
]=])

file(GLOB headers RELATIVE "${KERNELS}" "${KERNELS}/*/*.hpp")
foreach(header IN LISTS headers)
  file(READ "${KERNELS}/${header}" source)
  string(REGEX MATCH "namespace kernkeep::words {.*" declarations "${source}")
  string(REGEX MATCHALL "using [a-z0-9_]+ =" words "${declarations}")
  if(words)
    list(TRANSFORM words REPLACE "using (.+) =" "defined(KERNKEEP_USES_\\1)")
    list(JOIN words " || " wanted)
    string(APPEND text "#if defined(KERNKEEP_EVERY_WORD) || ${wanted}\n#include <kernkeep/kernels/${header}>\n#endif\n")
  endif()
endforeach()
file(WRITE "${OUTPUT}" "${text}#pragma clang attribute pop\n")
