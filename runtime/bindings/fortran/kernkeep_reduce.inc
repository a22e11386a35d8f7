! The body of a module that has kk_reduce for one `dtype`.

private
public :: kk_reduce

!> Reduces `x`, which is read where it lies, by one operation or a list such as "mean,std".
interface kk_reduce
  module procedure reduce_array
end interface

contains

function reduce_array(operations, x, dim, mask, weights, groups, expression, y, z, q, ddof, &
    min_count, fill, keepdims, reducer, parameters, threads, runtime, stat, errmsg, window, &
    center, communicator, start, whole, local, partial, states) result(outcome)
  intent(in) :: x, y, z
  target :: x(..), y(..), z(..)
  optional :: y, z
  character(*), intent(in) :: operations
  integer, intent(in), optional :: dim(..), min_count, threads, window
  type(kk_groups), intent(in), optional :: groups
  logical, intent(in), optional, target :: mask(..)
  real(real64), intent(in), optional, target :: weights(..)
  character(*), intent(in), optional :: expression
  real(real64), intent(in), optional :: q(..), ddof, fill, parameters(:)
  logical, intent(in), optional :: keepdims, center
  type(kk_reducer), intent(in), optional :: reducer(..)
  type(kk_runtime), intent(in), optional :: runtime
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(kk_communicator), intent(in), optional :: communicator
  integer, intent(in), optional :: start(:), whole(:)
  logical, intent(in), optional :: local, partial
  integer(int8), intent(in), optional :: states(:, :)
  type(kk_result) :: outcome
  type(c_arguments), target :: job

  call describe(x, dtype, job%operands(1), job)
  if (present(y)) call describe(y, dtype, job%operands(2), job)
  if (present(z)) call describe(z, dtype, job%operands(3), job)
  if (present(mask)) call describe(mask, bool_type, job%mask, job)
  if (present(weights)) call describe(weights, real64_type, job%weights, job)
  if (present(dim)) call set_dims(job, dim)
  if (present(q)) call set_quantiles(job, q)
  if (present(groups)) call set_groups(job, groups)
  if (present(window)) call set_window(job, window)
  if (present(center)) job%options%center = merge(1, 0, center)
  if (present(fill)) job%options%fill = c_scalar(fill, job%fill)
  if (present(parameters)) call set_parameters(job, parameters)
  if (present(reducer)) call set_reducers(job, reducer)
  if (present(ddof)) job%options%ddof = ddof
  if (present(min_count)) job%options%min_count = min_count
  if (present(keepdims)) job%options%keepdims = merge(1, 0, keepdims)
  if (present(threads)) job%options%threads = threads
  call set_input(job, expression)
  call set_pieces(job, communicator, start, whole, local, partial, states)
  call run(job, operations, handle_of(runtime), outcome)
  call set_stat(job%failure, stat, errmsg)
end function
