find_path(KERNKEEP_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

kernkeep_layer(cachekey SOURCES cpu.cpp error.cpp identity.cpp key.cpp spelling.cpp target.cpp)
target_include_directories(kernkeep_cachekey SYSTEM PRIVATE "${KERNKEEP_XXHASH_INCLUDE_DIR}")
