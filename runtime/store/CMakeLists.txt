kernkeep_layer(store
  SOURCES
    bundle.cpp bundle_format.cpp bundles.cpp
    cache.cpp claim.cpp claim_record.cpp claim_watcher.cpp directory.cpp entry.cpp job.cpp
    names.cpp outcome.cpp probe.cpp prune.cpp reader.cpp survey.cpp trust.cpp upkeep.cpp verify.cpp
  BELOW os cachekey
  USES Threads::Threads)
