# Run at build time. Writes toolchain.cpp and toolchain.txt, which hold the toolchain's identity,
# and kernel_files.cpp, which puts the reduction templates into the worker. INPUTS names a file that
# sets llvm_version, llvm_digest, sources and kernel_files.
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${INPUTS}")

kernkeep_write_embedding(kernel_files kernel_files)
file(READ system_files.txt system_digest)
set(digests "${llvm_digest};${system_digest};${digest}")
foreach(file IN LISTS sources)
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
