#include "command/cli/table.hpp"

#include <algorithm>

#include "command/cli/escapes.hpp"

namespace kernkeep::inline v1::command {

std::string table_text(std::vector<Row> rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = escaped(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += (alignment[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace kernkeep::inline v1::command
