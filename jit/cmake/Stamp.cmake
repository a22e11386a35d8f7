# Run at build time. Writes toolchain.cpp and toolchain.txt, which hold the toolchain's identity,
# and embedded.cpp, which puts the headers into the worker. INPUTS names a file that sets
# llvm_version, llvm_digest, sources, and the parallel lists headers and header_names.
include("${INPUTS}")

set(digests "${llvm_digest};${header_names}")
foreach(file IN LISTS sources headers)
  file(MD5 "${file}" digest)
  list(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING "${digest}" 0 16 digest)
set(identity "llvm${llvm_version}-${digest}")

file(WRITE toolchain.txt "${identity}\n")
file(WRITE toolchain.cpp "#include \"jit/toolchain.hpp\"
std::string_view kernkeep::jit::toolchain_identity() noexcept { return \"${identity}\"; }
")

set(texts "")
set(table "")
set(n 0)
foreach(file name IN ZIP_LISTS headers header_names)
  file(SIZE "${file}" size)
  math(EXPR n "${n} + 1")
  string(APPEND texts "extern \"C\" const char text_${n}[];
asm(R\"(.pushsection .rodata; text_${n}: .incbin \"${file}\"; .byte 0; .popsection)\");\n")
  string(APPEND table "  {\"${name}\", text_${n}, ${size}},\n")
endforeach()
file(WRITE embedded.cpp "// ${identity}
#include \"jit/worker/embedded.hpp\"
${texts}
namespace kernkeep::inline v1::worker {
constexpr EmbeddedFile files[] = {
${table}};
std::span<const EmbeddedFile> embedded_files() { return files; }
}
")
