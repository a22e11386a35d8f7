add_library(kernkeep_headers INTERFACE)
target_include_directories(kernkeep_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
