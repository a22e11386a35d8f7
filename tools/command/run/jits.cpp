#include "command/run/jits.hpp"

#include <fmt/core.h>

#include <system_error>

#include "cachekey/spelling.hpp"
#include "command/wrap/child.hpp"
#include "command/wrap/role.hpp"

namespace kernkeep::inline v1::command {
namespace {

// It must run in a Python that lacks kernkeep. Each line is a mark, a JIT and what stands in its
// way.
constexpr const char* inquiry = R"(
import sys
sys.path[:] = [folder for folder in sys.path if folder]
from importlib import import_module, metadata, util

for jit in ("numba", "jax", "torch", "triton"):
    if not getattr(util.find_spec(jit), "origin", None):
        continue
    version = obstacle = ""
    try:
        if util.find_spec("_kernkeep_serve"):
            version = import_module(jit).__version__
            adapter = import_module("kernkeep._serve." + jit)
            for part in getattr(adapter, "PARTS", ()):
                import_module(adapter.__name__ + "." + part)
            adapter.install(None)
        else:
            obstacle = "kernkeep is not installed for " + sys.executable
            version = metadata.version(jit)
    except Exception as error:
        obstacle = obstacle or " ".join(str(error).split()) or repr(error)
    print("\nkernkeep", (jit + " " + version).strip(), obstacle, sep="\t", flush=True)
)";

}  // namespace

std::vector<Finding> with_jits(std::vector<Finding> findings) {
  using enum Finding::Status;
  const std::optional<std::string> python = wrap::find_compiler("python3");
  if (!python) return findings;
  wrap::Finished answer;
  try {
    answer =
        wrap::run_child({*python, "-c", inquiry}, {"KERNKEEP_SERVE=", "PYTHONWARNINGS=ignore"});
  } catch (const std::system_error& error) {
    answer = {.status = 1, .output = "", .errors = error.what()};
  }
  for (const std::string& line : pieces_of(answer.output, '\n')) {
    const std::vector<std::string> fields = pieces_of(line, '\t');
    if (fields.size() < 2 || fields[0] != "kernkeep") continue;
    if (fields.size() == 2 || fields[2].empty()) {
      findings.push_back({"jit", ok, fields[1] + " can be served"});
    } else {
      findings.push_back(
          {"jit", warning, fmt::format("{} cannot be served: {}", fields[1], fields[2]),
           "it works as without kernkeep; install the latest with that Python's pip"});
    }
  }
  if (answer.status != 0) {
    findings.push_back({"jit", warning, *python + " failed when asked for its JITs",
                        "put the job's Python first on PATH", pieces_of(answer.errors, '\n')});
  }
  return findings;
}

}  // namespace kernkeep::inline v1::command
