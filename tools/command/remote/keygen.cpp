#include <fmt/core.h>

#include "command/cli/failure.hpp"
#include "command/cli/file.hpp"
#include "command/cli/subcommands.hpp"
#include "command/remote/remotes.hpp"
#include "os/directory.hpp"

namespace kernkeep::inline v1::command {
namespace {

struct KeygenArguments {
  std::string name;
};

os::File create_key_file(const std::string& path, mode_t mode) {
  std::optional<os::File> file = os::File::create(path, mode);
  if (file) return std::move(*file);
  throw Error(ErrorCode::io, shown(path) + " exists already, and a key is never overwritten");
}

void write_key(os::File& file, const std::string& text) {
  file.write(text + '\n');
  file.sync();
  file.close();
}

void run_keygen(const KeygenArguments& arguments) {
  std::string name = arguments.name;
  if (name.ends_with(".key") || name.ends_with(".pub")) name.resize(name.size() - 4);
  if (name.empty() || name.ends_with('/')) throw UsageError("NAME: the name is empty");
  const std::vector<store::Answer> keys = Remotes({}).session().ask(store::Verb::keygen);
  os::File secret = create_key_file(name + ".key", 0600);
  os::ScopedRemoval unfinished_secret(secret.path());
  os::File open = create_key_file(name + ".pub", 0666);
  os::ScopedRemoval unfinished_open(open.path());
  write_key(secret, keys.at(0).content);
  write_key(open, keys.at(1).content);
  unfinished_secret.keep();
  unfinished_open.keep();
  print(
      fmt::format("{0}.key is secret: give it to writers, as KERNKEEP_SIGNING_KEY\n"
                  "{0}.pub is public: give it to readers, as KERNKEEP_TRUSTED_KEYS\n",
                  shown(name)));
}

}  // namespace

void declare_keygen(Subcommand& command) {
  command.operand("NAME", command.runs(run_keygen).name, "It writes NAME.key and NAME.pub");
}

}  // namespace kernkeep::inline v1::command
