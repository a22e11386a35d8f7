// What people type: addresses, keys and AWS's files. Nothing here opens a connection.

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "kernkeep/error.hpp"
#include "remote/aws.hpp"
#include "remote/seal.hpp"
#include "store/remote_address.hpp"
#include "support/scratch.hpp"

namespace kernkeep::remote {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "it was accepted";
}

std::vector<std::string> urls_in(const std::string& remote) {
  std::vector<std::string> urls;
  for (const auto& address : store::remote_addresses({.remote = remote, .trusted_keys = "a.pub"})) {
    urls.push_back(address.url);
  }
  return urls;
}

TEST(RemoteAddresses, AreReadHoweverTheyAreSpaced) {
  for (const char* typed : {"s3://b/pr/7,https://host/m", " S3://b/pr/7/ , https://host/m/,",
                            "s3://b/pr/7\r\nhttps://host/m\n", "s3://b/pr/7 https://host/m"}) {
    EXPECT_THAT(urls_in(typed), ElementsAre("s3://b/pr/7", "https://host/m")) << typed;
  }
}

TEST(RemoteAddresses, AMistakeIsNamedAndNoPasswordIsShown) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"/shared/cache", "KERNKEEP_PATH"},        {"s3://", "no bucket"},
      {"s3://b//main", "as a part of a prefix"}, {"s3://b/../c", "as a part of a prefix"},
      {"s3://a:s3://b", "needs a comma"},        {"s3://b?region=x", "AWS_REGION"},
      {"https://me:hunter2@host", "a password"}, {"s3://me:hunter2@b", "no bucket"},
      {"https://host/?token=hunter2", "a query"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { urls_in(mistake.first); }),
                AllOf(HasSubstr(mistake.second), Not(HasSubstr("hunter2"))));
  }
}

/// A home of its own, and none of the AWS variables that the tests were started with.
class RemoteFiles : public testing::Test {
 protected:
  RemoteFiles() {
    std::vector<std::string> names;
    for (char* const* each = environ; *each; ++each) {
      const std::string_view variable = *each;
      if (variable.starts_with("AWS_")) names.emplace_back(variable.substr(0, variable.find('=')));
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    for (const std::string& name : names) ::unsetenv(name.c_str());
    set("HOME", home_.path());
    std::filesystem::create_directory(home_ / ".aws");
  }

  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  static void set(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(home_ / name, std::ios::binary) << text;
    return home_ / name;
  }

 private:
  test::Scratch home_;
};

SecretKey key_of(unsigned char seed) { return SecretKey({seed}); }

TEST_F(RemoteFiles, AKeyIsTheSameAsAFileOrAsTextHoweverItWasSaved) {
  const std::string secret = key_of(1).text();
  for (const std::string& text :
       {secret, secret + "\r\n", "\xEF\xBB\xBF" + secret + "\n\n", "# for CI\n  " + secret + " \n",
        '"' + secret + '"', secret + " # ci.key"}) {
    for (const std::string& given : {text, write("ci.key", text), std::string("~/ci.key")}) {
      EXPECT_EQ(Keyring::read(given, "").signer.value().text(), secret);
    }
  }
}

TEST_F(RemoteFiles, TrustedKeysAreListedOnceWithTheSignersFirst) {
  const PublicKey a = key_of(1).public_key();
  const PublicKey b = key_of(2).public_key();
  const PublicKey c = key_of(3).public_key();
  const std::string both = write("both.pub", b.text() + " # Linux\r\n" + a.text() + "\r\n");
  for (const char* separator : {",", ", ", ":", "\n"}) {
    EXPECT_THAT(Keyring::read(key_of(1).text(), both + separator + c.text()).trusted,
                ElementsAre(a, b, c));
  }
}

TEST_F(RemoteFiles, AWrongKeyIsRefusedAndNeverShown) {
  const std::string secret = key_of(1).text();
  std::string altered = secret;
  altered[30] = '7';
  const auto says = [&](const char* words) {
    return AllOf(HasSubstr(words), Not(HasSubstr(secret.substr(40, 20))));
  };
  const auto as_signer = [](const std::string& key) {
    return refusal([&] { Keyring::read(key, ""); });
  };
  EXPECT_THAT(as_signer(altered), says("cut short or altered"));
  EXPECT_THAT(as_signer(secret.substr(0, 70)), says("cut short or altered"));
  EXPECT_THAT(as_signer(secret.substr(1)), says("neither a key nor the name of a file"));
  EXPECT_THAT(as_signer(secret + '\n' + key_of(2).text()), says("more than one key"));
  EXPECT_THAT(as_signer(key_of(1).public_key().text()), says("give the .key file"));
  EXPECT_THAT(as_signer("~/lost.key"), says("~/lost.key of KERNKEEP_SIGNING_KEY does not exist"));
  EXPECT_THAT(as_signer("/dev/fd/63"), says("names a file descriptor"));
  EXPECT_THAT(as_signer(write("wide.key", std::string("k\0e\0", 4))), says("UTF-16"));
  EXPECT_THAT(refusal([&] { Keyring::read("", secret); }), says("give the .pub file"));
}

TEST_F(RemoteFiles, AProfileIsReadAsAwsReadsItAndVariablesComeFirst) {
  write(".aws/config",
        "\xEF\xBB\xBF# ours\r\n[default]\r\nregion = us-west-1\r\n\r\n[profile  ci]\r\n"
        "Region=eu-west-3 ; Paris\r\nservices = local\r\ns3 =\r\n  addressing_style = virtual\r\n"
        "[services local]\r\ns3 =\r\n  endpoint_url = http://localhost:9/\r\n");
  write(".aws/credentials", "[ci]\naws_access_key_id = id\naws_secret_access_key = a=b#c\n");
  set("AWS_PROFILE", "ci");
  AwsSettings aws = AwsSettings::read();
  EXPECT_EQ(aws.region, "eu-west-3");
  EXPECT_EQ(aws.bucket_url("b"), "http://b.localhost:9");
  EXPECT_EQ(aws.credentials().secret, "a=b#c");

  set("AWS_REGION", "eu-north-1");
  set("AWS_ENDPOINT_URL", "http://localhost:8");
  set("AWS_ENDPOINT_URL_S3", "http://localhost:7");
  set("AWS_ACCESS_KEY_ID", "other");
  EXPECT_THAT(refusal(AwsSettings::read), HasSubstr("the environment has no secret access key"));
  set("AWS_SECRET_ACCESS_KEY", "secret\r\n");
  aws = AwsSettings::read();
  EXPECT_EQ(aws.region, "eu-north-1");
  EXPECT_EQ(aws.endpoint, "http://localhost:7");
  EXPECT_EQ(aws.credentials().secret, "secret");
}

TEST_F(RemoteFiles, AMistakeInAwsSettingsIsNamedAndNoSecretIsShown) {
  write(".aws/credentials", "[default]\nhunter2\n");
  EXPECT_THAT(refusal(AwsSettings::read), AllOf(HasSubstr("line 2 of"), Not(HasSubstr("hunter2"))));
  write(".aws/credentials", "");
  set("AWS_PROFILE", "lost");
  EXPECT_THAT(refusal(AwsSettings::read), HasSubstr("there is no AWS profile 'lost'"));
}

TEST_F(RemoteFiles, ARoleGivesNoCredentialsAndSaysWhatWould) {
  write(".aws/config", "[default]\nrole_arn = arn:aws:iam::1:role/r\n");
  const AwsSettings aws = AwsSettings::read();
  EXPECT_EQ(aws.credentials().id, "");
  EXPECT_THAT(aws.origin, HasSubstr("needs a credential_process"));
}

TEST(RemoteBucket, HasItsNameInTheHostOnlyWhereTheCertificateAllows) {
  EXPECT_EQ(AwsSettings{}.bucket_url("b"), "https://b.s3.us-east-1.amazonaws.com");
  EXPECT_EQ(AwsSettings{}.bucket_url("a.b"), "https://s3.us-east-1.amazonaws.com/a.b");
  EXPECT_EQ(AwsSettings{.region = "cn-north-1"}.bucket_url("b"),
            "https://b.s3.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(AwsSettings{.endpoint = "http://localhost:9"}.bucket_url("b"), "http://localhost:9/b");
}

TEST(RemoteCredentials, ExpireAtTheSameTimeInAnySpelling) {
  for (const char* text : {"2030-01-02T03:04:05Z", "2030-01-02T03:04:05.678Z",
                           "2030-01-02T04:04:05+01:00", "2030-01-02T03:04:05"}) {
    EXPECT_EQ(parse_timestamp(text), os::WallClock::from_time_t(1'893'553'445)) << text;
  }
  EXPECT_EQ(parse_timestamp("tomorrow"), std::nullopt);
}

}  // namespace
}  // namespace kernkeep::remote
