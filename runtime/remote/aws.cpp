#include "remote/aws.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <nlohmann/json.hpp>

#include "cachekey/text.hpp"
#include "os/host.hpp"
#include "os/process.hpp"
#include "remote/aws_files.hpp"
#include "remote/text_file.hpp"
#include "store/remote_address.hpp"

namespace kernkeep::inline v1::remote {
namespace {

using namespace std::chrono_literals;

/// AWS's own command takes a few seconds when it is cold.
constexpr auto longest_process = 15s;
constexpr std::size_t most_process_output = std::size_t{1} << 20;

std::string first_of(std::initializer_list<std::string> values) {
  const auto* const found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

AwsFile read_aws_file(const char* variable, const char* usual) {
  const std::string path = from_home(first_of({os::setting(variable), usual}));
  return parse_aws_file(read_text(path, path).value_or(""), path);
}

/// They go into headers, where a line break would start another.
Credentials checked(Credentials keys, std::string_view origin) {
  if (keys.id.empty() || keys.secret.empty()) {
    throw bad_input("{} has no {}", origin,
                    keys.id.empty() ? "access key id" : "secret access key");
  }
  if (std::ranges::any_of(keys.id + keys.token, [](char c) { return c <= ' ' || c > '~'; })) {
    throw bad_input("{} has a blank or an odd character in a credential", origin);
  }
  return keys;
}

void choose_credentials(AwsSettings& aws, AwsSection& profile, const std::string& name) {
  aws.origin = "the environment";
  Credentials keys{os::setting("AWS_ACCESS_KEY_ID"), os::setting("AWS_SECRET_ACCESS_KEY"),
                   os::setting("AWS_SESSION_TOKEN")};
  if (keys.id.empty() && keys.secret.empty()) {
    aws.origin = "the AWS profile " + quote(name);
    keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
            profile["aws_session_token"]};
  }
  if (!keys.id.empty() || !keys.secret.empty()) {
    aws.keys = checked(std::move(keys), aws.origin);
    return;
  }
  aws.credential_process = profile["credential_process"];
  if (!aws.credential_process.empty()) {
    aws.origin = "the credential_process of " + aws.origin;
    return;
  }
  const bool needs_more =
      !first_of({profile["role_arn"], profile["sso_session"], profile["sso_start_url"],
                 os::setting("AWS_ROLE_ARN"), os::setting("AWS_CONTAINER_CREDENTIALS_FULL_URI"),
                 os::setting("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")})
           .empty();
  aws.origin = needs_more ? "nowhere: a role or single sign-on needs a credential_process, such as "
                            "`aws configure export-credentials`"
                          : "nowhere";
}

std::string output_of(const std::string& command, std::string_view origin) {
  os::Process process({"/bin/sh", "-c", "exec </dev/null 2>/dev/null; " + command},
                      os::all_variables());
  std::string output;
  const auto end = os::Clock::now() + longest_process;
  while (process.receive(output, 100ms) != os::Process::Progress::ended) {
    if (os::Clock::now() > end || output.size() > most_process_output) {
      throw bad_input("{} does not come to an end", origin);
    }
  }
  if (const std::string ending = process.describe_end(); ending != "ended with status 0") {
    throw bad_input("{} {}; run it yourself to see why", origin, ending);
  }
  return output;
}

}  // namespace

bool is_region(std::string_view text) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

std::optional<os::WallClock::time_point> parse_timestamp(const std::string& text) {
  std::tm time{};
  const char* rest = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (!rest) return std::nullopt;
  rest += std::strspn(rest, ".0123456789");
  std::tm zone{};
  if (*rest != '\0' && !::strptime(rest, "%z", &zone)) return std::nullopt;
  time.tm_year = std::clamp(time.tm_year, 71, 300);  // The clock ends in the 23rd century.
  return os::WallClock::from_time_t(::timegm(&time) - zone.tm_gmtoff);
}

AwsSettings AwsSettings::read() {
  AwsFile config = read_aws_file("AWS_CONFIG_FILE", "~/.aws/config");
  AwsFile secrets = read_aws_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  const std::string name =
      first_of({os::setting("AWS_PROFILE"), os::setting("AWS_DEFAULT_PROFILE"), "default"});
  if (name != "default" && !secrets.contains(name) && !config.contains("profile " + name)) {
    throw bad_input("there is no AWS profile {}", quote(name));
  }
  AwsSection profile = secrets[name];
  if (profile.contains("aws_access_key_id")) profile.try_emplace("aws_session_token");
  profile.merge(config["profile " + name]);
  if (name == "default") profile.merge(config[name]);

  AwsSettings aws;
  aws.region = first_of({os::setting("AWS_REGION"), os::setting("AWS_DEFAULT_REGION"),
                         profile["region"], aws.region});
  if (!is_region(aws.region)) throw bad_input("the AWS region is not a name such as us-east-1");
  aws.endpoint = first_of({os::setting("AWS_ENDPOINT_URL_S3"), os::setting("AWS_ENDPOINT_URL"),
                           config["services " + profile["services"]]["s3.endpoint_url"],
                           profile["s3.endpoint_url"], profile["endpoint_url"]});
  if (!aws.endpoint.empty()) aws.endpoint = store::web_address(aws.endpoint, "the AWS endpoint");
  aws.addressing_style = profile["s3.addressing_style"];
  aws.ca_bundle = from_home(first_of({os::setting("AWS_CA_BUNDLE"), profile["ca_bundle"]}));
  choose_credentials(aws, profile, name);
  return aws;
}

std::string AwsSettings::bucket_url(std::string_view bucket) const {
  std::string base = endpoint.empty() ? fmt::format("https://s3.{}.amazonaws.com{}", region,
                                                    region.starts_with("cn-") ? ".cn" : "")
                                      : endpoint;
  // A name with a dot would not match AWS's certificate.
  const bool suits_host =
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
  if (addressing_style == "virtual" ||
      (addressing_style != "path" && endpoint.empty() && suits_host)) {
    return base.insert(base.find("://") + 3, fmt::format("{}.", bucket));
  }
  return fmt::format("{}/{}", base, bucket);
}

Credentials AwsSettings::credentials() const {
  if (credential_process.empty()) return keys;
  const auto reply = nlohmann::json::parse(output_of(credential_process, origin), nullptr, false);
  if (!reply.is_object() || !reply.contains("Version") || reply["Version"] != 1) {
    throw bad_input("{} did not print a JSON object of Version 1", origin);
  }
  const auto text = [&](const char* name) {
    return reply.contains(name) && reply[name].is_string() ? reply[name].get<std::string>() : "";
  };
  return checked({text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken"),
                  parse_timestamp(text("Expiration"))},
                 origin);
}

}  // namespace kernkeep::inline v1::remote
