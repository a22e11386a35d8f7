option(KERNKEEP_FUZZ "Build the libFuzzer targets, which needs Clang" OFF)

# kernkeep_fuzzer(<name> SOURCES <file>... LINK <target>... [SEEDS <folder>] [DICTIONARY <file>])
#
# The program fuzz_<name>, which CTest runs under the label `fuzz`. Only SOURCES report coverage, so
# list the parser's own files there too; the libraries stay fast for the other tests.
function(kernkeep_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SEEDS;DICTIONARY" "SOURCES;LINK")
  if(KERNKEEP_FUZZ)
    add_executable(fuzz_${name} ${arg_SOURCES})
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    # In a batch, the library's copy of a parser comes in with its neighbours. The first copy counts.
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--allow-multiple-definition)
    set(inputs "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
    file(MAKE_DIRECTORY "${inputs}")
    if(arg_SEEDS)
      list(APPEND inputs "${CMAKE_CURRENT_SOURCE_DIR}/${arg_SEEDS}")
    endif()
    if(arg_DICTIONARY)
      list(APPEND inputs "-dict=${CMAKE_CURRENT_SOURCE_DIR}/${arg_DICTIONARY}")
    endif()
    add_test(NAME fuzz.${name}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" $<TARGET_FILE:fuzz_${name}> ${inputs})
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 900)
    kernkeep_label(fuzz fuzz_${name})
  else()
    # Never built, but it tells clang-tidy and editors how to read the sources.
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  endif()
  kernkeep_host_code(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LINK})
endfunction()

set(npy_reader cli/escapes.cpp cli/failure.cpp cli/file.cpp
  npy/descr.cpp npy/npy.cpp npy/npy_header.cpp)
list(TRANSFORM npy_reader PREPEND "${PROJECT_SOURCE_DIR}/tools/command/")
kernkeep_fuzzer(npy SOURCES npy.cpp ${npy_reader} LINK kernkeep_command_headers kernkeep_reduce
  SEEDS seeds/npy DICTIONARY npy.dict)

kernkeep_fuzzer(recipe
  SOURCES recipe.cpp "${PROJECT_SOURCE_DIR}/cachekey/identity.cpp"
          "${PROJECT_SOURCE_DIR}/jit/include_record.cpp"
  LINK kernkeep_jit SEEDS seeds/recipe)

set(store "${PROJECT_SOURCE_DIR}/runtime/store")
kernkeep_fuzzer(entry SOURCES entry.cpp "${store}/entry.cpp" LINK kernkeep_store SEEDS seeds/entry)
kernkeep_fuzzer(claim
  SOURCES claim.cpp "${store}/claim_record.cpp" "${store}/names.cpp"
  LINK kernkeep_store SEEDS seeds/claim)
kernkeep_fuzzer(bundle
  SOURCES bundle.cpp "${store}/bundle.cpp" "${store}/bundle_format.cpp"
  LINK kernkeep_store SEEDS seeds/bundle)
