# Run at build time. Writes toolchain.cpp and kernkeep-jit.txt, which hold the toolchain's identities,
# and profile_files.cpp, which puts the profiles' headers into the worker. INPUTS names a file that
# sets release, llvm_version, llvm_digest, sources, profiles_source and profile_files.
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${INPUTS}")

# Sets `answer` to an identity for `digests` and the files that follow.
function(identify answer digests)
  foreach(file IN LISTS ARGN)
    file(MD5 "${file}" digest)
    list(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING "${digest}" 0 16 digest)
  set(${answer} "llvm${llvm_version}-${digest}" PARENT_SCOPE)
endfunction()

file(READ system_files.txt system_digest)
identify(compiler "${llvm_digest};${system_digest}" ${sources})
kernkeep_write_embedding(profile_files profile_files)
identify(whole "${compiler};${digest}" "${profiles_source}")

file(WRITE kernkeep-jit.txt "${release}\n${compiler}\n${whole}\n")
file(WRITE toolchain.cpp "#include \"jit/toolchain.hpp\"
std::string_view kernkeep::jit::compiler_identity() noexcept { return \"${compiler}\"; }
std::string_view kernkeep::jit::toolchain_identity() noexcept { return \"${whole}\"; }
")
