#pragma once

// What the runtime and a reduction kernel say to each other. Both sides compile this file.
//
// Everything that varies from element to element is a *stream*: each view, the mask, the weights,
// the position that argmin sees, and then each result. A stream is an address with byte strides.
//
// A kernel is one *reducer* in one *loop shape*, reading one *source*. The source turns the views,
// the mask, the weights and any formula into a row of lanes. The reducer keeps a *pack* of states,
// one in each lane. The loop shape decides what the lanes are. The host plans, and the kernel only
// loops.
namespace kernkeep::kernels {

/// Part of every reduction's recipe. Raise it when these structs or the blocking change. One
/// operation or loop shape has a revision of its own, in its row of the runtime's table.
inline constexpr int abi_revision = 3;

using Index = __INT64_TYPE__;
using Member = __UINT32_TYPE__;

/// The logical vector width. It is the same on every Target, and no operations are contracted, so
/// their order and each bit of a result are the same too.
inline constexpr int lanes = 16;
/// The most values of one result that share a pack with other results from start to finish.
inline constexpr Index short_length = 256;
/// The order statistics of a row of this many values are sought in a band that a sample sets.
inline constexpr Index least_sampled = 8192;
/// Of states and workspaces.
inline constexpr Index alignment = 128;

/// What the lanes of a vector hold, and how they are read.
enum class LoopShape : unsigned char {
  along,             ///< Neighbouring values of one result.
  along_strided,     ///< The same, at any stride.
  along_listed,      ///< The same, by a list of indices.
  across,            ///< One value each of neighbouring results.
  across_strided,    ///< The same, at any stride.
  across_rows,       ///< The same, where each result's values are adjacent.
  groups,            ///< One member each of groups of about equal size.
  groups_strided,    ///< The same, where the grouped axis has any stride.
  stack,             ///< One member of one group, in each of several layers.
  windows,           ///< One value each of neighbouring lines, along which windows move.
  windows_strided,   ///< The same, of lines or of parts of one line, at any stride.
  windows_sorted,    ///< The same, for quantiles of short windows.
  windows_gathered,  ///< The same, for a function of all the values.
  windows_ranked,    ///< Neighbouring values of one line, for quantiles of long windows.
  labels,            ///< Neighbouring values, each bound for the state of its label.
  labels_stack,      ///< One value in each of several layers, all bound for the same label.
};

/// What to do for a result that has too few values.
struct FillRule {
  Index least_count;
  __UINT64_TYPE__ fill;  ///< The bits of the result.
  bool refuse;           ///< There is no fill: report it.
};

/// The options of one reducer.
struct ResultOptions {
  FillRule fill_rule;
  double ddof;
  const double* parameters;
};

/// One quantile that is wanted.
struct Fraction {
  double value;
  Index offset;  ///< Bytes from the place of the result, along its axis for `q`.
  int result;
  bool wide;                  ///< The result is float64, whatever the kernel's own type.
  bool ties_to_zero = false;  ///< Of a whole result between two values. Otherwise a half goes up.
};

/// The options of one pass.
struct Arguments {
  const ResultOptions* results;
  const Fraction* fractions;
  Index fraction_count;
};

/// Groups side by side, by rising size: member `j` of lane `l` is at `first + j * lanes + l`. Lanes
/// past `count` repeat the last group, and members past a group's size are valid indices.
struct Batch {
  Member groups[lanes];
  Member sizes[lanes];
  Index first;
  Member count;
  Member longest;
};

inline constexpr Index node_lookahead = 128;

/// Groups that share many members. Those are read once, as `nodes`, and then named by their slots.
struct Patch {
  struct Group {
    Member group;
    Member size;
  };
  /// Ascending. Any `node_lookahead` more may be read, which are those of the next patches.
  const Member* nodes;
  Index node_count;
  Index next_group;  ///< The lowest of the next patch.
  const Group* groups;
  Index group_count;
  const unsigned short* slots;  ///< Of each group's members in turn.
};

/// A stretch of a line, in which a window ends at each row. Rows count from the first of those, and
/// every range is cut to the rows that exist.
struct Segment {
  Index size;  ///< Of a window.
  /// Earlier rows, which leave the window as it moves. Any between these and row 0 are the
  /// *middle*, which is in every window.
  Index leaving_begin;
  Index leaving_end;
  Index entering;  ///< So many rows from 0 hold values.
  Index results_begin;
  Index results_end;
  /// Leave the state of the entering rows in the Block's states, and write no result. Otherwise any
  /// states there are those of the middle.
  bool only_totals;
};

inline constexpr Member no_label = ~Member{0};
/// So many more labels than a Block's length may be read. They are `no_label`.
inline constexpr Index label_lookahead = 64;

/// What a call of a kernel for labels does with the states. It keeps them in a form of its own from
/// when they are opened until they are closed, and needs the same workspace all the while.
struct Labelling {
  enum class Step : unsigned char { open, take, close };
  Step step;
  Index count;    ///< Of groups.
  bool adjacent;  ///< Whether the strides within a run are the sizes of the elements, and 1.
};

/// One call of a kernel: `outputs` results, each of `runs` times `length` values.
struct Block {
  const Arguments* arguments;
  const Index* origin;

  Index outputs;  ///< For `stack`, the layers.
  const Index* output_strides;
  Index last_pack;  ///< Its first output. Across, that pack overlaps the one before it.

  Index runs;
  const Index* run_offsets;  ///< For each run, for each input stream.
  Index length;              ///< 1 across, where each run is a row.
  const Index* strides;      ///< Within a run, or along the grouped axis.
  const Member* members;     ///< Of the listed run, or of the batches; or the labels of the run.
  Index sweep;               ///< Rows that a pack takes before the next pack has its turn.
  /// Across, the packs by which prefetching is ahead. In any shape, 0 if it is needless.
  Index lead;
  /// Across, if not 0: the rows of the one view fill their memory, which is prefetched in its own
  /// order, so many bytes ahead.
  Index dense_lead;

  const Batch* batches;
  Index batch_count;
  const Patch* patch;

  void* states;  ///< One pack for each `lanes` outputs.
  void* workspace;
  Index* first_refused;  ///< Lowered to each group that is refused, or to 0 along axes.

  // Kernels in bundles were compiled against the members above, so new ones go here.
  /// For windows: each of `outputs` lines has `runs` such segments, `length` rows apart.
  /// Prefetching is `lead` packs and `sweep` rows ahead.
  const Segment* segment;
  const Labelling* labelling;
  /// For `along_listed`, if not null: the outputs are the groups of one full batch, each with its
  /// list here, and their results are written at once.
  const Member* const* lists;
};

/// One member of a state: `lanes` items of `size` bytes, from `offset` in the pack.
struct Field {
  Index offset;
  Index size;
  bool holds_positions;  ///< Each item is a position, or the highest or lowest Index for none.
};

/// The one symbol that a kernel exports. Along and across, mergeable reducers leave states for
/// `merge` and `finish`. Elsewhere `reduce` writes the results, and `pack_size` is 0.
struct Table {
  Index (*workspace_size)(const Block& block);
  void (*reduce)(const Block& block);
  Index pack_size;
  void (*merge)(void* states, const void* later, Index packs, const Arguments& arguments);
  /// Whether no further value can change a result. Null if that is never so.
  bool (*is_decided)(const void* states, Index packs, const Arguments& arguments);
  void (*finish)(const Block& block);
  /// Lists the fields of a pack, and returns their number. That is at most `pack_size / lanes`,
  /// since each has at least a byte for each lane.
  Index (*describe)(Field* fields);
};

}  // namespace kernkeep::kernels
