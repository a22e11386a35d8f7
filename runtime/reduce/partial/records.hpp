#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "reduce/array/memory.hpp"
#include "reduce/codegen/state_fields.hpp"

namespace kernkeep::inline v1::engine {

/// Reducer states outside a kernel. A kernel keeps a pack of `lanes` states, field by field, laid
/// out as its Target likes. A *record* is one state's fields with no gaps, the same on any Target.
class StateRecords {
 public:
  /// `table` must be mergeable, and for a shape along or across.
  explicit StateRecords(const kernels::Table& table) : table_(table), fields_(table) {}

  Index record_size() const { return fields_.bytes(); }

  /// Writes the states of a block as records, to the stream that follows the `inputs`.
  void write(const kernels::Block& block, std::size_t inputs) const;

  /// Replaces each position that a record holds with `change(position)`.
  void change_positions(char* record, const auto& change) const {
    for (const kernels::Field& field : fields_) {
      if (field.holds_positions) {
        Index position = 0;
        std::memcpy(&position, record, sizeof position);
        if (position != INT64_MIN && position != INT64_MAX) position = change(position);
        std::memcpy(record, &position, sizeof position);
      }
      record += field.size;
    }
  }
  /// Adds `distance` to each of them.
  void move_positions(char* record, Index distance) const;
  /// Merges each of up to `lanes` records of `later` into its record of `totals`.
  void merge(std::span<char* const> totals, std::span<const char* const> later,
             const kernels::Arguments& arguments, Scratch& room) const;
  /// Merges `rows` rows of `columns` records each into the first, pairwise.
  void merge_rows(char* records, Index rows, Index columns,
                  const kernels::Arguments& arguments) const;

  /// Finishes `count` records that are `step` bytes apart. Each slot's results are at its stream of
  /// `origin`, `strides` apart. False if the kernel refused one.
  bool finish(const char* records, Index step, Index count, const kernels::Arguments& arguments,
              const Index* origin, const Index* strides, std::size_t streams) const;

  void unpack(const char* pack, Index lane, char* record) const;
  /// Lanes past `count` repeat the last record.
  void pack(const char* records, Index count, char* pack) const;
  void pack_lane(const char* record, Index lane, char* pack) const;

 private:
  const kernels::Table& table_;
  StateFields fields_;
};

}  // namespace kernkeep::inline v1::engine
