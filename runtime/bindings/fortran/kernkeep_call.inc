! The keywords of kk_reduce as C's options, and the call itself.

subroutine set_dims(job, dim)
  type(c_arguments), intent(inout), target :: job
  integer, intent(in) :: dim(..)
  integer(int64), allocatable :: dims(:)
  integer(int64) :: n

  allocate (dims(size(dim)))
  select rank (dim)
  rank (0); dims(:) = dim
  rank (1); dims(:) = dim
  rank default
    call fail(job%failure, kk_invalid_argument, "dim must be one number or a list")
    return
  end select
  n = maxval(job%operands%view%rank)
  if (any(dims < 1 .or. dims > n) .or. size(dims) > n) then
    call fail(job%failure, kk_invalid_axis, &
              "dim is "//listed(dims)//", but the dimensions are "//listed(one_to(n)))
    return
  end if
  job%axes(:size(dims)) = n - dims(size(dims):1:-1)  ! Those of labels must ascend.
  job%options%axes = c_loc(job%axes)
  job%options%axis_count = size(dims)
end subroutine

function one_to(n)
  integer(int64), intent(in) :: n
  integer(int64) :: one_to(n), i
  one_to = [(i, i=1, n)]
end function

subroutine set_quantiles(job, q)
  type(c_arguments), intent(inout), target :: job
  real(real64), intent(in) :: q(..)
  select rank (q)
  rank (0); job%q = [q]
  rank (1); job%q = [q]; job%options%q_count = size(q)
  end select
  if (rank(q) > 1 .or. size(q) == 0) then
    call fail(job%failure, kk_invalid_argument, "q must be one number or a list that is not empty")
  else
    job%options%q = c_loc(job%q)
  end if
end subroutine

subroutine set_groups(job, groups)
  type(c_arguments), intent(inout) :: job
  type(kk_groups), intent(in) :: groups
  job%options%groups = groups%handle
  if (.not. c_associated(groups%handle)) then
    call fail(job%failure, kk_invalid_argument, "the groups were never made, or have been freed")
  end if
end subroutine

subroutine set_window(job, window)
  type(c_arguments), intent(inout), target :: job
  integer, intent(in) :: window
  job%window = window
  if (window == huge(window)) job%window = huge(job%window)
  job%options%window = c_loc(job%window)
end subroutine

type(c_ptr) function c_scalar(value, copy)
  real(real64), intent(in) :: value
  type(scalar), intent(out), target :: copy
  copy%value = value
  copy%view = c_view(c_sizeof(copy%view), c_loc(copy%value), real64_type)
  c_scalar = c_loc(copy%view)
end function

subroutine set_parameters(job, parameters)
  type(c_arguments), intent(inout), target :: job
  real(real64), intent(in) :: parameters(:)
  if (size(parameters) == 0) return
  job%parameters = parameters
  job%options%parameters = c_loc(job%parameters)
  job%options%parameter_count = size(parameters)
end subroutine

!> After set_parameters.
subroutine set_reducers(job, reducer)
  type(c_arguments), intent(inout), target :: job
  type(kk_reducer), intent(in) :: reducer(..)
  integer :: i

  if (size(reducer) == 0) return
  allocate (job%reducers(size(reducer)), job%reducer_list(size(reducer)))
  select rank (reducer)
  rank (0); call set_reducer(job, reducer, 1)
  rank (1)
    do i = 1, size(reducer)
      ! gfortran 12 numbers an array constructor from 0 here.
      call set_reducer(job, reducer(lbound(reducer, 1) + i - 1), i)
    end do
  rank default
    call fail(job%failure, kk_invalid_argument, "reducer must be one kk_reducer or a list")
    return
  end select
  job%options%reducers = c_loc(job%reducer_list)
  job%options%reducer_count = size(job%reducers)
end subroutine

subroutine set_reducer(job, given, position)
  type(c_arguments), intent(inout), target :: job
  type(kk_reducer), intent(in) :: given
  integer, intent(in) :: position
  type(held_reducer), pointer :: held

  held => job%reducers(position)
  job%reducer_list(position) = c_loc(held%c)
  held%c = c_reducer(c_sizeof(held%c), gathered=merge(1, 0, given%gathered), &
                     skip_nan=merge(1, 0, given%skip_nan), dtype=given%dtype)
  if (allocated(given%name)) held%c%name = c_text(given%name, held%name)
  if (allocated(given%operation)) held%c%operation = c_text(given%operation, held%operation)
  if (allocated(given%method)) held%c%method = c_text(given%method, held%method)
  if (allocated(given%source)) then
    held%c%source = c_text(given%source, held%source)
    held%c%parameters = int(job%options%parameter_count, c_int)
  end if
  if (allocated(given%fill)) held%c%fill = c_scalar(given%fill, held%fill)
  if (allocated(given%initial)) held%c%initial = c_scalar(given%initial, held%initial)
  if (allocated(given%ddof)) then
    held%ddof = given%ddof
    held%c%ddof = c_loc(held%ddof)
  end if
  if (allocated(given%min_count)) then
    held%min_count = given%min_count
    held%c%min_count = c_loc(held%min_count)
  end if
  if (allocated(given%parameters)) then
    held%parameters = [given%parameters, 0d0]  ! c_loc needs at least one element.
    held%c%parameter_values = c_loc(held%parameters)
    held%c%parameters = size(given%parameters)
  end if
  if (allocated(given%q_list)) then
    if (allocated(given%q) .or. size(given%q_list) == 0) then
      call fail(job%failure, kk_invalid_argument, "a reducer takes q, or a q_list that is not empty")
      return
    end if
    held%q = given%q_list
    held%c%q_count = size(held%q)
  else if (allocated(given%q)) then
    held%q = [given%q]
  end if
  if (allocated(held%q)) held%c%q = c_loc(held%q)
end subroutine

subroutine set_input(job, expression)
  type(c_arguments), intent(inout), target :: job
  character(*), intent(in), optional :: expression
  integer :: i

  job%input = c_input(c_sizeof(job%input), mask=view_of(job%mask), weights=view_of(job%weights))
  if (.not. present(expression)) then
    job%input%values = view_of(job%operands(1))
    if (any(job%operands(2:)%view%size /= 0)) then
      call fail(job%failure, kk_invalid_argument, "y and z need an expression")
    end if
    return
  end if
  job%input%expression = c_text(expression, job%expression)
  job%input%operands = c_loc(job%named)
  do i = 1, size(job%operands)
    if (job%operands(i)%view%size == 0) cycle
    job%input%operand_count = job%input%operand_count + 1
    job%named(job%input%operand_count) = c_named_view(c_loc(job%names(i)), view_of(job%operands(i)))
  end do
end subroutine

subroutine run(job, operations, runtime, outcome)
  type(c_arguments), intent(inout), target :: job
  character(*), intent(in) :: operations
  type(c_ptr), intent(in) :: runtime
  type(kk_result), intent(inout), target :: outcome
  character(:, c_char), allocatable, target :: text
  type(layout), allocatable, target :: places(:)
  type(c_ptr), allocatable :: outputs(:)
  type(c_ptr) :: reduction
  integer :: i, n

  n = 1
  if (.not. job%partial) n = n + count([(operations(i:i) == ",", i=1, len(operations))])
  allocate (outcome%parts(n), places(n), outputs(n))
  outcome%partial = job%partial
  reduction = c_null_ptr
  if (job%failure%status == kk_ok) then
    job%options%size = c_sizeof(job%options)
    job%failure%c_status = c_reduction_create(runtime, c_text(operations, text), job%options, &
                                              reduction, job%failure%error)
    call note(job%failure)
  end if
  if (allocated(job%states)) call merge_states(job, reduction)
  do i = 1, n
    if (job%failure%status /= kk_ok .or. job%partial) exit
    call make_part(job, reduction, i, outcome%parts(i), places(i))
    outputs(i) = view_of(places(i))
  end do
  if (c_associated(job%communicator%handle)) then
    call run_together(job, reduction, outputs)
  else if (job%failure%status == kk_ok .and. job%partial) then
    call make_states(job, reduction, outcome%parts(1))
  else if (job%failure%status == kk_ok) then
    call run_alone(job, reduction, outputs)
  end if
  call c_reduction_free(reduction)
  if (job%failure%status /= kk_ok) deallocate (outcome%parts)
end subroutine

!> Writes the results of `x`, or those of the states that were given and are merged.
subroutine run_alone(job, reduction, outputs)
  type(c_arguments), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction, outputs(:)
  if (allocated(job%states)) then
    job%failure%c_status = c_reduction_finish(reduction, job%input, job%states(:, 1), &
      size(job%states, 1, c_size_t), outputs, size(outputs, kind=c_size_t), job%failure%error)
  else
    job%failure%c_status = c_reduction_run(reduction, job%input, outputs, &
                                           size(outputs, kind=c_size_t), job%failure%error)
  end if
  call note(job%failure)
end subroutine

!> Allocates the result of operation number `index`, and describes it in `place`.
subroutine make_part(job, reduction, index, made, place)
  type(c_arguments), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction
  integer, intent(in) :: index
  type(part), intent(inout), target :: made
  type(layout), intent(inout), target :: place
  integer(c_int) :: n
  integer :: lack
  procedure(c_mpi_result_type), pointer :: c_type_of_whole

  if (spans_ranks(job)) then
    call c_f_procpointer(job%communicator%result_type, c_type_of_whole)
    job%failure%c_status = c_type_of_whole(reduction, job%input, job%placement, &
      int(index - 1, c_size_t), made%dtype, n, place%shape, job%failure%error)
  else
    job%failure%c_status = c_reduction_result_type(reduction, job%input, int(index - 1, c_size_t), &
                                                   made%dtype, n, place%shape, job%failure%error)
  end if
  call note(job%failure)
  if (job%failure%status /= kk_ok) return
  made%shape = place%shape(n:1:-1)
  allocate (made%words((product(made%shape) * element_bytes(made%dtype) + 7) / 8), stat=lack)
  if (lack /= 0) then
    call fail(job%failure, kk_out_of_memory, "out of memory")
    return
  end if
  place%view = c_view(c_sizeof(place%view), dtype=made%dtype, rank=n, shape=c_loc(place%shape))
  if (size(made%words) > 0) place%view%data = c_loc(made%words)
end subroutine
