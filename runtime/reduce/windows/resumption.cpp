// The methods of Call for windows over a piece of longer lines.

#include <algorithm>
#include <bit>

#include "reduce/call/call.hpp"
#include "reduce/partial/records.hpp"
#include "reduce/windows/window_job.hpp"

namespace kernkeep::inline v1::engine {

void Call::run_piece_of_lines(const Stage& stage, const Addresses& origin,
                              const PieceOfLines& piece, Team& team) const {
  if (piece.earlier) {
    resume_windows(stage, origin, *piece.earlier, team);
    return;
  }
  // A window in a margin is cut short, and must not be refused for its lack of values.
  OverWindows windows = std::get<OverWindows>(stage.schedule);
  windows.first_result = piece.first_result;
  windows.end_of_results = std::min(piece.end_of_results, windows.length);
  const kernels::Table& table = stage.bound.kernels[windows.shape];
  windows.cut(table);
  WindowJob{windows, stage.layout, origin, table, stage.arguments}.run(team);
}

/// The states are one more stream, so the lines are laid out anew. The results are in C order.
void Call::resume_windows(const Stage& stage, Addresses origin, const View& earlier,
                          Team& team) const {
  const Pass& pass = stage.bound.pass;
  const Domain& domain = plan_->domain();
  if (plan_->stages().size() > 1 || !pass.mergeable() || pass.windows != Windows()) {
    throw Error(ErrorCode::invalid_argument,
                "only a mergeable pass over all values so far can go on from earlier states");
  }
  const std::size_t axis = std::countr_zero(domain.reduced);
  Dims lines = domain.shape;
  lines[axis] = 1;
  const LoopShape shape = std::get<OverWindows>(stage.schedule).shape;
  const kernels::Table& table = stage.bound.kernels[shape];
  if (StateRecords(table).shape_of(earlier) != lines || earlier.strides()[lines.size()] != 1) {
    throw Error(ErrorCode::invalid_argument, "there must be one earlier state for each line");
  }

  std::vector<Dims> strides;
  strides.reserve(pass.slots.size() + 1);
  for (const Slot& slot : pass.slots) strides.push_back(c_strides(domain.shape, slot.written));
  strides.emplace_back(earlier.strides())[axis] = 0;
  std::vector<const Index*> results;
  results.reserve(strides.size());
  for (const Dims& each : strides) results.push_back(each.begin());
  Layout layout(pass, request_.input, domain, results);
  origin[layout.streams() - 1] = std::bit_cast<Index>(earlier.data());

  OverWindows windows(layout, pass);
  KernelSet& kernels = stage.bound.kernels;
  kernels.load(request_.runtime, pass, windows.shape);
  windows.cut(kernels[windows.shape]);
  WindowJob{windows, layout, origin, kernels[windows.shape], stage.arguments, true}.run(team);
}

}  // namespace kernkeep::inline v1::engine
