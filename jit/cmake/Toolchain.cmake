# Gathers all that shapes an object, and has Stamp.cmake turn it into the toolchain's identity.
# Sets worker_sources, and the rules for toolchain.cpp, system_files.cpp and profile_files.cpp. The
# system's files are many and seldom change, so they have a step of their own.
set(scripts "${CMAKE_CURRENT_LIST_DIR}")
include("${scripts}/Embed.cmake")

set(own_files "")
set(folders wrappers support include)
set(mounts /wrappers /support /clang/include)
foreach(folder mount IN ZIP_LISTS folders mounts)
  set(directory "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*")
  list(FILTER names EXCLUDE REGEX "^\\.|~$|\\.md$")
  kernkeep_embed(own_files ${mount} "${directory}" ${names})
endforeach()
file(CONFIGURE OUTPUT system_inputs.cmake @ONLY CONTENT [=[
set(llvm_header_dir [[@llvm_header_dir@]]) # @llvm_digest@
set(objcopy [[@KERNKEEP_LLVM_OBJCOPY@]])
set(own_files [[@own_files@]])
@system_inputs@]=])
add_custom_command(OUTPUT system_files.cpp system_files.txt DEPFILE system_files.d
  COMMAND "${CMAKE_COMMAND}" -DINPUTS=system_inputs.cmake -P "${scripts}/SystemFiles.cmake"
  DEPENDS "${scripts}/SystemFiles.cmake" "${scripts}/Embed.cmake" "${scripts}/CHeaders.cmake"
          "${CMAKE_CURRENT_BINARY_DIR}/system_inputs.cmake"
  COMMENT "Gathering the system's headers" VERBATIM)

# The file `worker_profiles` describes the profiles of worker/profile.hpp. It sets profiles (their
# names), <name>_inputs (the files that each reads), profile_files (a list for kernkeep_embed),
# profiles_source and profiles_include_root.
set(profile_files "")
include("${worker_profiles}")
list(TRANSFORM profile_files REPLACE "^[^ ]+ (.*)" "\\1" OUTPUT_VARIABLE profile_paths)

set(worker_sources arguments.cpp build.cpp elf.cpp embedded.cpp files.cpp
  frontend.cpp imports.cpp includes.cpp inline_all.cpp link.cpp linker_input.cpp preludes.cpp
  vector_calls.cpp)
list(TRANSFORM worker_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/worker/")
list(APPEND worker_sources "${CMAKE_CURRENT_SOURCE_DIR}/include_record.cpp"
  "${CMAKE_CURRENT_SOURCE_DIR}/options.cpp")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS worker/*.cpp worker/*.hpp)
foreach(name include_record.cpp include_record.hpp options.cpp options.hpp protocol.hpp
             sections.hpp source_names.hpp ../cachekey/targets.hpp)
  list(APPEND sources "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
endforeach()

file(CONFIGURE OUTPUT inputs.cmake @ONLY CONTENT [=[
set(release @PROJECT_VERSION@)
set(llvm_version @llvm_version@)
set(llvm_digest @llvm_digest@)
set(sources [[@sources@]])
set(profiles_source [[@profiles_source@]])
set(profile_files [[@profile_files@]])
]=])
add_custom_command(OUTPUT toolchain.cpp kernkeep-jit.txt profile_files.cpp
  COMMAND "${CMAKE_COMMAND}" -DINPUTS=inputs.cmake -P "${scripts}/Stamp.cmake"
  DEPENDS "${scripts}/Stamp.cmake" "${CMAKE_CURRENT_BINARY_DIR}/inputs.cmake" system_files.txt
          ${sources} "${profiles_source}" ${profile_paths}
  COMMENT "Stamping the toolchain" VERBATIM)
add_custom_target(kernkeep_stamp DEPENDS toolchain.cpp kernkeep-jit.txt profile_files.cpp)
