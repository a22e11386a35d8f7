# Run at install time. Copies modules, programs, extension and libraries into one folder.
#
# Each library gets a name of our own. The loader shares libraries by name, so otherwise the process
# would have one oneTBB, ours or another package's, whichever was imported first.
set(package "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/kernkeep")

function(copy_as file name)
  file(REAL_PATH "${file}" file)
  get_filename_component(folder "${package}/${name}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(COPY_FILE "${file}" "${package}/${name}")
endfunction()

function(patch name)
  execute_process(COMMAND "${patchelf}" ${ARGN} "${package}/${name}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

foreach(module IN LISTS modules)
  copy_as("${sources}/${module}" "${module}")
endforeach()
foreach(file IN LISTS programs extension)
  get_filename_component(name "${file}" NAME)
  copy_as("${file}" "${name}")
endforeach()

if(NOT copies_libraries)
  return()
endif()
find_program(patchelf patchelf HINTS "${python_programs}" REQUIRED)
get_filename_component(extension "${extension}" NAME)
foreach(library IN LISTS libraries)
  get_filename_component(theirs "${library}" NAME)
  string(REPLACE ".so" "-kernkeep.so" ours "${theirs}")
  copy_as("${library}" "${ours}")
  patch("${ours}" --set-soname "${ours}")
  patch("${extension}" --replace-needed "${theirs}" "${ours}")
  patch(kernkeep --replace-needed "${theirs}" "${ours}")
endforeach()
patch("${extension}" --set-rpath "$ORIGIN")
patch(kernkeep --set-rpath "$ORIGIN")
