! The keywords of kk_reduce as C's options, and the call itself.

subroutine set_dims(job, dim)
  type(request), intent(inout), target :: job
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
  job%axes(:size(dims)) = n - dims
  job%options%axes = c_loc(job%axes)
  job%options%axis_count = size(dims)
end subroutine

function one_to(n)
  integer(int64), intent(in) :: n
  integer(int64) :: one_to(n), i
  one_to = [(i, i=1, n)]
end function

subroutine set_quantiles(job, q)
  type(request), intent(inout), target :: job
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
  type(request), intent(inout) :: job
  type(kk_groups), intent(in) :: groups
  job%options%groups = groups%handle
  if (.not. c_associated(groups%handle)) then
    call fail(job%failure, kk_invalid_argument, "the groups were never made, or have been freed")
  end if
end subroutine

subroutine set_fill(job, fill)
  type(request), intent(inout), target :: job
  real(real64), intent(in) :: fill
  job%fill = fill
  job%fill_view = c_view(c_sizeof(job%fill_view), c_loc(job%fill), real64_type)
  job%options%fill = c_loc(job%fill_view)
end subroutine

subroutine set_parameters(job, parameters)
  type(request), intent(inout), target :: job
  real(real64), intent(in) :: parameters(:)
  if (size(parameters) == 0) return
  job%parameters = parameters
  job%options%parameters = c_loc(job%parameters)
  job%options%parameter_count = size(parameters)
end subroutine

!> After set_parameters.
subroutine set_reducer(job, reducer)
  type(request), intent(inout), target :: job
  type(kk_reducer), intent(in) :: reducer
  job%reducer = c_reducer(c_sizeof(job%reducer), parameters=int(job%options%parameter_count, c_int), &
                          gathered=merge(1, 0, reducer%gathered), skip_nan=merge(1, 0, reducer%skip_nan))
  if (allocated(reducer%name)) job%reducer%name = c_text(reducer%name, job%reducer_name)
  if (allocated(reducer%source)) job%reducer%source = c_text(reducer%source, job%reducer_source)
  job%reducers(1) = c_loc(job%reducer)
  job%options%reducers = c_loc(job%reducers)
  job%options%reducer_count = 1
end subroutine

subroutine set_input(job, expression)
  type(request), intent(inout), target :: job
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
  type(request), intent(inout), target :: job
  character(*), intent(in) :: operations
  type(c_ptr), intent(in) :: runtime
  type(kk_result), intent(inout), target :: outcome
  character(:, c_char), allocatable, target :: text
  type(layout), allocatable, target :: places(:)
  type(c_ptr), allocatable :: outputs(:)
  type(c_ptr) :: reduction
  integer :: i, n

  n = 1 + count([(operations(i:i) == ",", i=1, len(operations))])
  allocate (outcome%parts(n), places(n), outputs(n))
  job%options%size = c_sizeof(job%options)
  job%failure%c_status = c_reduction_create(runtime, c_text(operations, text), job%options, &
                                            reduction, job%failure%error)
  call note(job%failure)
  do i = 1, n
    if (job%failure%status == kk_ok) call make_part(job, reduction, i, outcome%parts(i), places(i))
    outputs(i) = view_of(places(i))
  end do
  if (job%failure%status == kk_ok) then
    job%failure%c_status = c_reduction_run(reduction, job%input, outputs, size(outputs, kind=c_size_t), &
                                           job%failure%error)
    call note(job%failure)
  end if
  call c_reduction_free(reduction)
  if (job%failure%status /= kk_ok) deallocate (outcome%parts)
end subroutine

!> Allocates the result of operation number `index`, and describes it in `place`.
subroutine make_part(job, reduction, index, made, place)
  type(request), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction
  integer, intent(in) :: index
  type(part), intent(inout), target :: made
  type(layout), intent(inout), target :: place
  integer(c_int) :: n
  integer :: lack

  job%failure%c_status = c_reduction_result_type(reduction, job%input, int(index - 1, c_size_t), &
                                                 made%dtype, n, place%shape, job%failure%error)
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
