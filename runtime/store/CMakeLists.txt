kernkeep_layer(store
  SOURCES
    bundle.cpp bundle_format.cpp bundles.cpp
    cache.cpp claim.cpp claim_record.cpp claim_watcher.cpp directory.cpp entry.cpp evictions.cpp
    heartbeat.cpp job.cpp names.cpp outcome.cpp probe.cpp prune.cpp reader.cpp survey.cpp
    thread_claims.cpp trust.cpp upkeep.cpp verify.cpp
  BELOW os cachekey
  USES Threads::Threads)
