find_path(KERNKEEP_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(KERNKEEP_ZSTD_LIBRARY zstd REQUIRED)

kernkeep_layer(store
  SOURCES
    bundle.cpp bundle_format.cpp bundles.cpp
    compression.cpp ledger.cpp usage.cpp
    cache.cpp claim.cpp claim_record.cpp claim_watcher.cpp directory.cpp entry.cpp evictions.cpp
    heartbeat.cpp job.cpp names.cpp outcome.cpp probe.cpp prune.cpp reader.cpp survey.cpp
    job_remote.cpp remote.cpp remote_address.cpp remote_helper.cpp remote_protocol.cpp
    thread_claims.cpp trust.cpp upkeep.cpp verify.cpp
  BELOW os cachekey
  USES Threads::Threads "${KERNKEEP_ZSTD_LIBRARY}")
target_include_directories(kernkeep_store SYSTEM PRIVATE "${KERNKEEP_ZSTD_INCLUDE_DIR}")
