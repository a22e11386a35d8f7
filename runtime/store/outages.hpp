#pragma once

#include <map>

#include "store/directory.hpp"

namespace kernkeep::inline v1::store {

/// The directories that have not answered during one call. On a soft mount each further request
/// would cost a whole time-out, so a batch must not find that out for each of its entries.
class Outages {
 public:
  void note(const Directory& directory) { ++counts_[&directory]; }

  /// True after two outages. One alone may be a single file on a bad block.
  bool is_down(const Directory& directory) const noexcept {
    const auto found = counts_.find(&directory);
    return found != counts_.end() && found->second > 1;
  }

 private:
  std::map<const Directory*, int> counts_;
};

}  // namespace kernkeep::inline v1::store
