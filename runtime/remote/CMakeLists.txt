# kernkeep-remote, the program that holds libcurl, TLS and the keys. It is no layer of the library.
find_package(CURL 7.87 REQUIRED)
find_path(KERNKEEP_SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(KERNKEEP_SODIUM_LIBRARY sodium REQUIRED)

set(root "${PROJECT_BINARY_DIR}/layers/remote")
file(MAKE_DIRECTORY "${root}")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/remote" SYMBOLIC)

add_library(kernkeep_remote STATIC
  aws.cpp aws_files.cpp bucket.cpp claims.cpp examine.cpp health.cpp http.cpp keys.cpp remotes.cpp
  seal.cpp session.cpp text_file.cpp upload.cpp)
kernkeep_host_code(kernkeep_remote)
kernkeep_precompile(kernkeep_remote)
target_include_directories(kernkeep_remote PUBLIC "${root}")
target_include_directories(kernkeep_remote SYSTEM
  PUBLIC "${KERNKEEP_SODIUM_INCLUDE_DIR}" PRIVATE "${KERNKEEP_JSON_INCLUDE_DIR}")
target_link_libraries(kernkeep_remote PUBLIC
  kernkeep_store CURL::libcurl "${KERNKEEP_SODIUM_LIBRARY}" Threads::Threads)

add_executable(kernkeep-remote main.cpp)
kernkeep_host_code(kernkeep-remote)
target_link_libraries(kernkeep-remote PRIVATE kernkeep_remote)
set_target_properties(kernkeep-remote PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep>")
add_dependencies(kernkeep_command kernkeep-remote)

kernkeep_notice_by_header(libcurl "linked by kernkeep-remote" curl/curl.h CURL::libcurl)
kernkeep_notice(libsodium "linked by kernkeep-remote" "${KERNKEEP_SODIUM_INCLUDE_DIR}/sodium.h")
