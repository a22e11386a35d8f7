! Arrays in pieces: partial states, and the collective calls of a kk_communicator.

!> For the module kernkeep_mpi, which has the functions of kernkeep/mpi.h. This one links no MPI.
type(kk_communicator) function kk_communicator_from_c(comm, create, release, compile, prepare, &
    run, result_type, together, stat, errmsg) result(made)
  integer, intent(in) :: comm
  type(c_funptr), intent(in) :: create, release, compile, prepare, run, result_type, together
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  procedure(c_communicator_create), pointer :: c_create
  type(fault) :: failure

  made = kk_communicator(c_null_ptr, release, compile, prepare, run, result_type, together)
  call c_f_procpointer(create, c_create)
  failure%c_status = c_create(int(comm, c_int), made%handle, failure%error)
  call set_stat(failure, stat, errmsg)
end function

subroutine communicator_free(self)
  class(kk_communicator), intent(inout) :: self
  procedure(c_communicator_free), pointer :: c_release
  if (.not. c_associated(self%handle)) return
  call c_f_procpointer(self%release, c_release)
  call c_release(self%handle)
  self%handle = c_null_ptr
end subroutine

!> Whether the other ranks can be reached through it.
logical function is_usable(communicator, failure)
  type(kk_communicator), intent(in) :: communicator
  type(fault), intent(inout) :: failure
  is_usable = c_associated(communicator%handle)
  if (is_usable) return
  call fail(failure, kk_invalid_argument, "the communicator was never made, or has been freed")
end function

!> Replaces this rank's failure, or its lack of one, with that of all ranks.
subroutine share(failure, communicator)
  type(fault), intent(inout) :: failure
  type(kk_communicator), intent(in) :: communicator
  procedure(c_mpi_together), pointer :: c_together
  character(:, c_char), allocatable, target :: text
  type(c_ptr) :: message

  message = c_null_ptr
  if (failure%status /= kk_ok) message = c_text(failure%message, text)
  call c_f_procpointer(communicator%together, c_together)
  failure%c_status = c_together(communicator%handle, int(failure%status, c_int), message, &
                                failure%error)
  failure%status = kk_ok
  call note(failure)
end subroutine

subroutine compile_together(communicator, runtime, recipe, found, failure)
  type(kk_communicator), intent(in) :: communicator
  type(c_ptr), intent(in) :: runtime
  type(c_recipe), intent(in), target :: recipe
  type(c_funptr), intent(inout) :: found
  type(fault), intent(inout) :: failure
  procedure(c_mpi_compile), pointer :: c_call

  if (.not. is_usable(communicator, failure)) return
  call c_f_procpointer(communicator%compile, c_call)
  failure%c_status = c_call(communicator%handle, runtime, [c_loc(recipe)], 1_c_size_t, found, &
                            failure%error)
end subroutine

!> The keywords of kk_reduce that are about pieces.
subroutine set_pieces(job, communicator, start, whole, local, partial, states)
  type(c_arguments), intent(inout), target :: job
  type(kk_communicator), intent(in), optional :: communicator
  integer, intent(in), optional :: start(:), whole(:)
  logical, intent(in), optional :: local, partial
  integer(int8), intent(in), optional :: states(:, :)

  if (present(communicator)) then
    if (is_usable(communicator, job%failure)) job%communicator = communicator
  end if
  if (present(local)) job%local = local
  if (present(partial)) job%partial = partial
  if (present(states)) job%states = states

  if (present(communicator) .and. (job%partial .or. present(states))) then
    call refuse("partial and states are for your own communication, not for a communicator")
  else if (job%local .and. .not. present(communicator)) then
    call refuse("local needs a communicator")
  else if (present(start) .neqv. present(whole)) then
    call refuse("start and whole must be given together")
  else if (present(states)) then
    if (size(states, 2) == 0) call refuse("states needs a column for each piece, and has none")
  end if
  if (.not. present(start) .or. .not. present(whole)) return

  if (job%local .or. .not. (present(communicator) .or. job%partial .or. present(states))) then
    call refuse("start and whole need a communicator without local, or partial")
  else if (size(start) /= size(whole) .or. size(start) > max_rank) then
    call refuse("start and whole need one number for each dimension")
  else
    job%offsets(size(start):1:-1) = int(start, int64) - 1
    job%whole(size(whole):1:-1) = whole
    job%placed = c_placement(c_sizeof(job%placed), size(start), c_loc(job%offsets), c_loc(job%whole))
    job%placement = c_loc(job%placed)
  end if

contains

  subroutine refuse(message)
    character(*), intent(in) :: message
    call fail(job%failure, kk_invalid_argument, message)
  end subroutine

end subroutine

!> Whether the results are those of all the ranks' pieces.
logical function spans_ranks(job)
  type(c_arguments), intent(in) :: job
  spans_ranks = c_associated(job%communicator%handle) .and. .not. job%local
end function

!> Meets the other ranks, whether or not this one has failed so far.
subroutine run_together(job, reduction, outputs)
  type(c_arguments), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction, outputs(:)
  procedure(c_mpi_run), pointer :: c_run
  procedure(c_mpi_prepare), pointer :: c_prepare

  if (job%failure%status /= kk_ok) then
    call share(job%failure, job%communicator)
  else if (spans_ranks(job)) then
    call c_f_procpointer(job%communicator%run, c_run)
    job%failure%c_status = c_run(job%communicator%handle, reduction, job%input, job%placement, &
                                 outputs, size(outputs, kind=c_size_t), job%failure%error)
    call note(job%failure)
  else
    call c_f_procpointer(job%communicator%prepare, c_prepare)
    job%failure%c_status = c_prepare(job%communicator%handle, reduction, job%input, 0_c_int, &
                                     job%failure%error)
    call note(job%failure)
    if (job%failure%status /= kk_ok) return
    call run_alone(job, reduction, outputs)
    call share(job%failure, job%communicator)
  end if
end subroutine

!> Leaves the states of all the columns in the first.
subroutine merge_states(job, reduction)
  type(c_arguments), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction
  integer :: i
  do i = 2, size(job%states, 2)
    if (job%failure%status /= kk_ok) return
    job%failure%c_status = c_reduction_merge(reduction, job%input, job%states(:, 1), &
      job%states(:, i), size(job%states, 1, c_size_t), job%failure%error)
    call note(job%failure)
  end do
end subroutine

!> The one part of a partial result: the states of `x`, or those that were given and are merged.
subroutine make_states(job, reduction, made)
  type(c_arguments), intent(inout), target :: job
  type(c_ptr), intent(in) :: reduction
  type(part), intent(inout) :: made
  integer(int8), pointer :: bytes(:)
  type(c_ptr) :: handle

  handle = c_null_ptr
  if (allocated(job%states)) then
    bytes => job%states(:, 1)
  else
    job%failure%c_status = c_reduction_partial(reduction, job%input, job%placement, handle, &
                                               job%failure%error)
    call note(job%failure)
    if (job%failure%status /= kk_ok) return
    call c_f_pointer(c_bytes_data(handle), bytes, [c_bytes_size(handle)])
  end if
  made%dtype = int8_type
  made%shape = shape(bytes, int64)
  made%words = transfer(bytes, [0_int64])
  call c_bytes_free(handle)
end subroutine

!> The bytes of a result of kk_reduce with `partial`. There are none after a failure.
function kk_states(outcome) result(states)
  type(kk_result), intent(in) :: outcome
  integer(int8), allocatable :: states(:)
  allocate (states(0))
  if (.not. allocated(outcome%parts)) return
  if (.not. outcome%partial) error stop "kernkeep: kk_states needs a result with partial=.true."
  states = transfer(outcome%parts(1)%words, 0_int8, outcome%parts(1)%shape(1))
end function
