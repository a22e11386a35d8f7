// Runs the kernel of a reduction over windows.

#include <algorithm>
#include <bit>
#include <cstring>

#include "reduce/partial/state_tag.hpp"
#include "reduce/windows/middles.hpp"
#include "reduce/windows/over_windows.hpp"

namespace kernkeep::inline v1::engine {
namespace {

using kernels::lanes;

constexpr Index window_task_values = Index{1} << 17;
constexpr Index most_task_lines = 4096;
// How far to prefetch.
constexpr Index rows_ahead = 32;
constexpr Index packs_ahead = 3;

struct WindowJob {
  const OverWindows& schedule;
  const Layout& layout;
  const Addresses& origin;
  const kernels::Table& table;
  const kernels::Arguments& arguments;
  /// Whether the layout's last stream has a record for each line: the state of values that came
  /// before it, and are in all of its windows.
  bool resumes;
};

/// What one kernel call takes: the same segments of some neighbouring lines.
struct Task {
  Index first_line;
  Index lines;
  Index first_segment;
  Index segments;
};

/// The state of each segment of each line, as records. Those of one pack's lanes are adjacent.
class SegmentStates {
 public:
  SegmentStates(const WindowJob& job, const StateRecords& records)
      : schedule_(job.schedule),
        records_(records),
        pack_size_(job.table.pack_size),
        bytes_(allocate<char>(schedule_.lines * schedule_.segments * records.record_size())) {}

  char* at(Index line, Index segment) const {
    const Index number = schedule_.lines_in_lanes ? segment * schedule_.lines + line
                                                  : line * schedule_.segments + segment;
    return bytes_.get() + number * records_.record_size();
  }

  /// Copies those of a task to the block's states.
  void load(const Task& task, const kernels::Block& block) const {
    for_each_pack(task, block,
                  [&](char* first, Index count, char* pack) { records_.pack(first, count, pack); });
  }

  void store(const Task& task, const kernels::Block& block) const {
    for_each_pack(task, block, [&](char* first, Index count, const char* pack) {
      for (Index lane = 0; lane < count; ++lane) {
        records_.unpack(pack, lane, first + lane * records_.record_size());
      }
    });
  }

 private:
  void for_each_pack(const Task& task, const kernels::Block& block, auto visit) const {
    auto* pack = static_cast<char*>(block.states);
    for (Index run = 0; run < block.runs; ++run) {
      char* const row = at(task.first_line, task.first_segment + run);
      for (Index next = 0; next < block.outputs; next += lanes, pack += pack_size_) {
        visit(row + std::min(next, block.last_pack) * records_.record_size(),
              std::min<Index>(lanes, block.outputs), pack);
      }
    }
  }

  const OverWindows& schedule_;
  const StateRecords& records_;
  Index pack_size_;
  Buffer<char> bytes_;
};

Index packs_within(Index count) { return std::max<Index>(count / lanes, 1) * lanes; }

bool lines_are_closer(const Layout& layout) {
  return layout.closer(layout.kept.inner(), layout.reduced.inner());
}

/// Calls `visit(task, worker)` for tasks that cover `run`, in about the order of memory.
void for_each_task(const WindowJob& job, const SegmentRun& run, Team& team, const auto& visit) {
  const OverWindows& schedule = job.schedule;
  const Index rows = std::min(schedule.segment_length, schedule.length);
  const bool line_by_line = !lines_are_closer(job.layout);
  Index side_by_side = 1;
  Index lines = 1;
  Index segments =
      schedule.shape == LoopShape::windows_ranked ? 1 : packs_within(window_task_values / rows);
  if (schedule.lines_in_lanes) {
    side_by_side = job.layout.kept.inner().length;
    const Index wanted = window_task_values / (line_by_line ? schedule.length : rows);
    lines = packs_within(std::min({wanted, most_task_lines, side_by_side}));
    segments = std::max<Index>(window_task_values / lines / rows, 1);
  }
  // Leftover lines join the last tile, so that it has a whole pack.
  const Index tiles = std::max<Index>(side_by_side / lines, 1);
  const Index columns = schedule.lines / side_by_side * tiles;
  const Index parts = divide_up(run.count, segments);

  team.for_each(columns * parts, [&](Index number, Worker& worker) {
    const Index column = line_by_line ? number / parts : number % columns;
    const Index first_segment = (line_by_line ? number % parts : number / columns) * segments;
    const Index first_line = column % tiles * lines;
    visit(Task{.first_line = column / tiles * side_by_side + first_line,
               .lines = column % tiles == tiles - 1 ? side_by_side - first_line : lines,
               .first_segment = run.first + first_segment,
               .segments = std::min(segments, run.count - first_segment)},
          worker);
  });
}

Addresses origin_of_line(const WindowJob& job, Index line) {
  Addresses origin;
  std::copy_n(job.origin.begin(), job.layout.streams(), origin.begin());
  advance(origin.data(), job.layout.streams(), job.layout.kept.all(), line);
  return origin;
}

/// `states` are read as middles, or written as totals, as `segment` says. They may be null.
void run_task(const WindowJob& job, const Task& task, const kernels::Segment& segment,
              const SegmentStates* states, Worker& worker) {
  const OverWindows& schedule = job.schedule;
  const Layout& layout = job.layout;
  const Index* const strides = layout.reduced.inner().strides;
  Addresses origin = origin_of_line(job, task.first_line);
  Addresses segment_strides;
  for (std::size_t s = 0; s < layout.streams(); ++s) {
    segment_strides[s] = schedule.segment_length * strides[s];
    origin[s] += task.first_segment * segment_strides[s];
    // A result belongs to the index that its window is around, not to that at which it ends.
    if (s >= layout.inputs()) origin[s] -= schedule.after * strides[s];
  }

  const bool of_lines = schedule.lines_in_lanes;
  const bool ahead_in_line =
      of_lines ? !lines_are_closer(layout) : schedule.segment_length > 2 * rows_ahead;
  const Index lead = of_lines ? packs_ahead : 1;
  const Index outputs = of_lines ? task.lines : task.segments;
  kernels::Block block{
      .arguments = &job.arguments,
      .origin = origin.data(),
      .outputs = outputs,
      .output_strides = of_lines ? layout.kept.inner().strides : segment_strides.data(),
      .last_pack = std::max<Index>(outputs - lanes, 0),
      .runs = of_lines ? task.segments : 1,
      .length = schedule.segment_length,
      .strides = strides,
      .sweep = ahead_in_line ? rows_ahead : 0,
      .lead = ahead_in_line ? 0 : lead,
      .first_refused = &worker.first_refused,
      .segment = &segment};
  block.workspace = worker.workspace.reserve(job.table.workspace_size(block));
  if (states) {
    block.states =
        worker.states.reserve(block.runs * divide_up(outputs, lanes) * job.table.pack_size);
    if (!segment.only_totals) states->load(task, block);
  }
  job.table.reduce(block);
  if (states && segment.only_totals) states->store(task, block);
}

void find_middles(const WindowJob& job, const StateRecords& records, const SegmentStates& middles,
                  Team& team) {
  const OverWindows& schedule = job.schedule;
  const Index size = records.record_size();
  const SegmentStates totals(job, records);
  run_task(job, {0, 1, 0, 1}, {.only_totals = true}, &totals, team.leader());
  const std::vector<char> empty(totals.at(0, 0), totals.at(0, 0) + size);

  for (const SegmentRun& run : schedule.runs) {
    const kernels::Segment segment{.entering = run.segment.entering, .only_totals = true};
    for_each_task(job, run, team, [&](const Task& task, Worker& worker) {
      run_task(job, task, segment, &totals, worker);
    });
  }

  const Middles finder{.table = job.table,
                       .records = records,
                       .arguments = job.arguments,
                       .empty = empty.data(),
                       .segments = schedule.segments,
                       .span = schedule.middle_segments,
                       .stride = (schedule.lines_in_lanes ? schedule.lines : 1) * size};
  const Index together = schedule.lines_in_lanes ? lanes : 1;
  team.for_each(divide_up(schedule.lines, together), [&](Index number, Worker& worker) {
    const Index line = number * together;
    const Index count = std::min(together, schedule.lines - line);
    for (Index each = line; each < line + count; ++each) {
      const char* const first =
          job.resumes
              ? std::bit_cast<const char*>(origin_of_line(job, each)[job.layout.streams() - 1])
              : empty.data();
      std::memcpy(middles.at(each, 0), first, size);
    }
    finder.find(totals.at(line, 0), count, middles.at(line, 0), worker.states);
  });
}

void write_windows(const WindowJob& job, const SegmentStates* middles, Team& team) {
  for (const SegmentRun& run : job.schedule.runs) {
    if (run.segment.results_begin == run.segment.results_end) continue;
    for_each_task(job, run, team, [&](const Task& task, Worker& worker) {
      run_task(job, task, run.segment, middles, worker);
    });
  }
}

}  // namespace

void OverWindows::run(const Job& job, Team& team) const {
  const kernels::Table& table = job.kernels[shape];
  const View* const earlier = job.call.piece ? job.call.piece->earlier : nullptr;
  Addresses origin;
  std::copy_n(job.origin.begin(), layout.streams() - (earlier ? 1 : 0), origin.begin());
  const WindowJob windows{*this, layout, origin, table, job.arguments, earlier != nullptr};
  if (!earlier && (middle_segments == 0 || segments <= 1)) {
    write_windows(windows, nullptr, team);
    return;
  }
  const StateRecords records(table);
  if (earlier) {
    StateTag(job.call, job.domain).check(*earlier, records.record_size());
    origin[layout.streams() - 1] = std::bit_cast<Index>(earlier->data()) + StateTag::size;
  }
  const SegmentStates middles(windows, records);
  find_middles(windows, records, middles, team);
  write_windows(windows, &middles, team);
}

}  // namespace kernkeep::inline v1::engine
