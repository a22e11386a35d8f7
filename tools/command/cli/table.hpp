#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernkeep::inline v1::command {

using Row = std::vector<std::string>;

/// The rows in aligned columns, escaped. `alignment` has a '<' or a '>' for each column.
std::string table_text(std::vector<Row> rows, std::string_view alignment);

}  // namespace kernkeep::inline v1::command
