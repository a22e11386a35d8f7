#include "kernkeep/error.hpp"

#include <utility>

namespace kernkeep::inline v1 {
namespace {

std::string with_causes(std::string message, const std::vector<std::string>& causes) {
  for (const std::string& cause : causes) message.append("\n  ").append(cause);
  return message;
}

}  // namespace

struct Error::Text {
  std::string summary;
  std::vector<std::string> causes;
};

Error::Error(ErrorCode code, const std::string& summary, std::vector<std::string> causes)
    : std::runtime_error(with_causes(summary, causes)),
      code_(code),
      text_(std::make_shared<const Text>(Text{summary, std::move(causes)})) {}

const std::string& Error::summary() const noexcept { return text_->summary; }

const std::vector<std::string>& Error::causes() const noexcept { return text_->causes; }

}  // namespace kernkeep::inline v1
