# For scripts that run at build time.

# kernkeep_embed(<list> <mount> <directory> <name>...)
#
# Adds to `list` that the worker has <directory>/<name> as <mount>/<name>.
function(kernkeep_embed list mount directory)
  set(names ${ARGN})
  string(REPLACE "\\" "\\\\" directory "${directory}")
  list(TRANSFORM names REPLACE "^.+$" "${mount}/\\0 ${directory}/\\0")
  set(${list} ${${list}} ${names} PARENT_SCOPE)
endfunction()

# Writes `function`.cpp, which puts the files of `list` into the worker. Of files with one name the
# first counts, and equal files are stored once. Sets `digest`, and `paths` to the files' places.
function(kernkeep_write_embedding function list)
  set(rows "")
  set(texts "")
  set(digests "")
  set(paths "")
  foreach(item IN LISTS ${list})
    string(REGEX MATCH "^([^ ]+) (.+)$" item "${item}")
    set(name "${CMAKE_MATCH_1}")
    set(path "${CMAKE_MATCH_2}")
    if(DEFINED "has ${name}")
      continue()
    endif()
    set("has ${name}" ON)
    file(MD5 "${path}" md5)
    file(SIZE "${path}" size)
    set(text "${function}_${md5}")
    if(NOT DEFINED ${text})
      set(${text} ON)
      string(APPEND texts "extern \"C\" const char ${text}[];\nasm(R\"(.pushsection .rodata; "
        ".balign 16; ${text}: .incbin \"${path}\"; .byte 0; .popsection)\");\n")
    endif()
    list(APPEND rows "  {\"${name}\", {${text}, ${size}}},\n")
    list(APPEND paths "${path}")
  endforeach()
  list(SORT rows) # The quote after a name sorts before any character of a longer name.
  list(JOIN rows "" rows)
  string(SHA256 digest "${rows}")
  file(WRITE ${function}.cpp "#include \"jit/worker/embedded.hpp\"
${texts}
namespace kernkeep::inline v1::worker {
constexpr EmbeddedFile files[] = {
${rows}};
std::span<const EmbeddedFile> ${function}() { return files; }
}
")
  set(digest "${digest}" PARENT_SCOPE)
  set(paths "${paths}" PARENT_SCOPE)
endfunction()
