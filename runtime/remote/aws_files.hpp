#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kernkeep::inline v1::remote {

/// A setting that is indented below `s3 =` is named `s3.<name>`. Names are in lower case.
using AwsSection = std::map<std::string, std::string, std::less<>>;
using AwsFile = std::map<std::string, AwsSection, std::less<>>;

/// Reads `~/.aws/config` or `~/.aws/credentials`. A section's name has single blanks and no quotes,
/// as in "profile ci". Throws an Error that has `what` and the number of the line, but not its
/// text.
AwsFile parse_aws_file(std::string_view text, std::string_view what);

}  // namespace kernkeep::inline v1::remote
