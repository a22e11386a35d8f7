! The parts of kernkeep.h and mpi.h that the module uses. Each struct has every field of the C one.

integer(c_int), parameter :: bool_type = 1, int8_type = 2, int16_type = 3, int32_type = 4, &
                             int64_type = 5, real32_type = 11, real64_type = 12
integer, parameter :: element_bytes(12) = [1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8]
integer, parameter :: c_max_rank = 64

type, bind(c) :: c_settings
  integer(c_size_t) :: size = 0
  type(c_ptr) :: cache_dir = c_null_ptr, path = c_null_ptr
  integer(c_size_t) :: path_count = 0
  type(c_ptr) :: target = c_null_ptr, log = c_null_ptr, worker = c_null_ptr
  type(c_ptr) :: remote = c_null_ptr, signing_key = c_null_ptr, trusted_keys = c_null_ptr
  integer(c_int64_t) :: max_size = 0, max_files = 0, max_compile_seconds = 0, max_compile_memory = 0
  integer(c_int64_t) :: remote_timeout_seconds = 0
  type(c_funptr) :: interrupted = c_null_funptr
  type(c_ptr) :: interrupted_context = c_null_ptr
  integer(c_int) :: threads = 0, shared = 0, no_compile = 0, debug = 0, ignore_environment = 0
end type

type, bind(c) :: kk_statistics
  integer(c_size_t), private :: size = 0
  integer(c_int64_t) :: compiles = 0, hits = 0, waits = 0, faults = 0
  real(c_double) :: compile_seconds = 0, load_seconds = 0
end type

!> A pointer and the count that follows it.
type, bind(c) :: c_list
  type(c_ptr) :: items = c_null_ptr
  integer(c_size_t) :: count = 0
end type

type, bind(c) :: c_recipe
  integer(c_size_t) :: size = 0
  type(c_ptr) :: name = c_null_ptr
  integer(c_int) :: language = 0
  type(c_ptr) :: source = c_null_ptr, entries = c_null_ptr
  integer(c_size_t) :: entry_count = 0
  type(c_list) :: headers = c_list(), defines = c_list(), options = c_list()
  type(c_list) :: include_dirs = c_list(), libraries = c_list(), imports = c_list()
end type

type, bind(c) :: c_view
  integer(c_size_t) :: size = 0
  type(c_ptr) :: data = c_null_ptr
  integer(c_int) :: dtype = 0, rank = 0
  type(c_ptr) :: shape = c_null_ptr, strides = c_null_ptr
  integer(c_int) :: cast = 0, byte_swapped = 0
end type

type, bind(c) :: c_named_view
  type(c_ptr) :: name = c_null_ptr, view = c_null_ptr
end type

type, bind(c) :: c_input
  integer(c_size_t) :: size = 0
  type(c_ptr) :: values = c_null_ptr, mask = c_null_ptr, weights = c_null_ptr
  type(c_ptr) :: expression = c_null_ptr, operands = c_null_ptr
  integer(c_size_t) :: operand_count = 0
end type

type, bind(c) :: c_reducer
  integer(c_size_t) :: size = 0
  type(c_ptr) :: name = c_null_ptr, source = c_null_ptr
  integer(c_int) :: result = 0, parameters = 0, gathered = 0, skip_nan = 0
  type(c_ptr) :: operation = c_null_ptr, q = c_null_ptr
  integer(c_size_t) :: q_count = 0
  type(c_ptr) :: ddof = c_null_ptr, min_count = c_null_ptr, fill = c_null_ptr
  type(c_ptr) :: parameter_values = c_null_ptr, initial = c_null_ptr
  integer(c_int) :: dtype = 0
  type(c_ptr) :: method = c_null_ptr
end type

type, bind(c) :: c_options
  integer(c_size_t) :: size = 0
  type(c_ptr) :: axes = c_null_ptr
  integer(c_size_t) :: axis_count = 0
  type(c_ptr) :: groups = c_null_ptr
  real(c_double) :: ddof = 0
  type(c_ptr) :: q = c_null_ptr
  integer(c_size_t) :: q_count = 0
  integer(c_int64_t) :: min_count = 0
  type(c_ptr) :: fill = c_null_ptr, reducers = c_null_ptr
  integer(c_size_t) :: reducer_count = 0
  type(c_ptr) :: parameters = c_null_ptr
  integer(c_size_t) :: parameter_count = 0
  type(c_funptr) :: scheduler = c_null_funptr
  type(c_ptr) :: scheduler_context = c_null_ptr
  integer(c_int) :: threads = 0, keepdims = 0, origin = 1
  type(c_ptr) :: window = c_null_ptr
  integer(c_int) :: center = 0
end type

type, bind(c) :: c_placement
  integer(c_size_t) :: size = 0, rank = 0
  type(c_ptr) :: offsets = c_null_ptr, shape = c_null_ptr
end type

interface
  integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
    import
    type(c_ptr), value :: text
  end function
  type(c_ptr) function c_error_message(error) bind(c, name="kk_error_message")
    import
    type(c_ptr), value :: error
  end function
  subroutine c_error_free(error) bind(c, name="kk_error_free")
    import
    type(c_ptr), value :: error
  end subroutine

  integer(c_int) function c_runtime_create(settings, runtime, error) bind(c, name="kk_runtime_create")
    import
    type(c_settings), intent(in) :: settings
    type(c_ptr), intent(out) :: runtime, error
  end function
  subroutine c_runtime_free(runtime) bind(c, name="kk_runtime_free")
    import
    type(c_ptr), value :: runtime
  end subroutine
  integer(c_int) function c_runtime_statistics(runtime, statistics, error) &
    bind(c, name="kk_runtime_statistics")
    import
    type(c_ptr), value :: runtime
    type(kk_statistics), intent(inout) :: statistics
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_compile(runtime, recipe, address, error) bind(c, name="kk_compile")
    import
    type(c_ptr), value :: runtime
    type(c_recipe), intent(in) :: recipe
    type(c_funptr), intent(inout) :: address
    type(c_ptr), intent(out) :: error
  end function

  integer(c_int) function c_groups_from_offsets(offsets, indices, origin, groups, error) &
    bind(c, name="kk_groups_from_offsets")
    import
    type(c_ptr), value :: offsets, indices
    integer(c_int), value :: origin
    type(c_ptr), intent(out) :: groups, error
  end function
  integer(c_int) function c_groups_from_starts(indices, starts, counts, origin, groups, error) &
    bind(c, name="kk_groups_from_starts")
    import
    type(c_ptr), value :: indices, starts, counts
    integer(c_int), value :: origin
    type(c_ptr), intent(out) :: groups, error
  end function
  integer(c_int) function c_groups_from_labels(labels, count, origin, groups, error) &
    bind(c, name="kk_groups_from_labels")
    import
    type(c_ptr), value :: labels
    integer(c_int64_t), value :: count
    integer(c_int), value :: origin
    type(c_ptr), intent(out) :: groups, error
  end function
  integer(c_int) function c_groups_weighted(lists, weights, groups, error) &
    bind(c, name="kk_groups_weighted")
    import
    type(c_ptr), value :: lists, weights
    type(c_ptr), intent(out) :: groups, error
  end function
  integer(c_int64_t) function c_groups_size(groups) bind(c, name="kk_groups_size")
    import
    type(c_ptr), value :: groups
  end function
  subroutine c_groups_free(groups) bind(c, name="kk_groups_free")
    import
    type(c_ptr), value :: groups
  end subroutine

  integer(c_int) function c_reduction_create(runtime, operations, options, reduction, error) &
    bind(c, name="kk_reduction_create")
    import
    type(c_ptr), value :: runtime, operations
    type(c_options), intent(in) :: options
    type(c_ptr), intent(out) :: reduction, error
  end function
  integer(c_int) function c_reduction_result_type(reduction, like, index, dtype, rank, shape, error) &
    bind(c, name="kk_reduction_result_type")
    import
    type(c_ptr), value :: reduction
    type(c_input), intent(in) :: like
    integer(c_size_t), value :: index
    integer(c_int), intent(out) :: dtype, rank
    integer(c_int64_t), intent(out) :: shape(c_max_rank)
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_reduction_run(reduction, input, outputs, count, error) &
    bind(c, name="kk_reduction_run")
    import
    type(c_ptr), value :: reduction
    type(c_input), intent(in) :: input
    type(c_ptr), intent(in) :: outputs(*)
    integer(c_size_t), value :: count
    type(c_ptr), intent(out) :: error
  end function
  subroutine c_reduction_free(reduction) bind(c, name="kk_reduction_free")
    import
    type(c_ptr), value :: reduction
  end subroutine

  integer(c_int) function c_reduction_partial(reduction, piece, placement, states, error) &
    bind(c, name="kk_reduction_partial")
    import
    type(c_ptr), value :: reduction, placement
    type(c_input), intent(in) :: piece
    type(c_ptr), intent(out) :: states, error
  end function
  integer(c_int) function c_reduction_merge(reduction, like, states, later, size, error) &
    bind(c, name="kk_reduction_merge")
    import
    type(c_ptr), value :: reduction
    type(c_input), intent(in) :: like
    integer(c_int8_t), intent(inout) :: states(*)
    integer(c_int8_t), intent(in) :: later(*)
    integer(c_size_t), value :: size
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_reduction_finish(reduction, like, states, size, outputs, count, error) &
    bind(c, name="kk_reduction_finish")
    import
    type(c_ptr), value :: reduction
    type(c_input), intent(in) :: like
    integer(c_int8_t), intent(in) :: states(*)
    type(c_ptr), intent(in) :: outputs(*)
    integer(c_size_t), value :: size, count
    type(c_ptr), intent(out) :: error
  end function
  type(c_ptr) function c_bytes_data(bytes) bind(c, name="kk_bytes_data")
    import
    type(c_ptr), value :: bytes
  end function
  integer(c_size_t) function c_bytes_size(bytes) bind(c, name="kk_bytes_size")
    import
    type(c_ptr), value :: bytes
  end function
  subroutine c_bytes_free(bytes) bind(c, name="kk_bytes_free")
    import
    type(c_ptr), value :: bytes
  end subroutine

  type(c_ptr) function c_memcpy(to, from, size) bind(c, name="memcpy")
    import
    type(c_ptr), value :: to, from
    integer(c_size_t), value :: size
  end function
end interface

! Those of mpi.h are called through the addresses that a kk_communicator holds. So one kk_reduce
! serves both, and a program without MPI links none.
abstract interface
  integer(c_int) function c_communicator_create(ranks, communicator, error) bind(c)
    import
    integer(c_int), value :: ranks
    type(c_ptr), intent(out) :: communicator, error
  end function
  subroutine c_communicator_free(communicator) bind(c)
    import
    type(c_ptr), value :: communicator
  end subroutine
  integer(c_int) function c_mpi_compile(communicator, runtime, recipes, count, address, error) bind(c)
    import
    type(c_ptr), value :: communicator, runtime
    type(c_ptr), intent(in) :: recipes(*)
    integer(c_size_t), value :: count
    type(c_funptr), intent(inout) :: address
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_mpi_prepare(communicator, reduction, like, every_layout, error) bind(c)
    import
    type(c_ptr), value :: communicator, reduction
    type(c_input), intent(in) :: like
    integer(c_int), value :: every_layout
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_mpi_run(communicator, reduction, piece, placement, outputs, count, &
                                    error) bind(c)
    import
    type(c_ptr), value :: communicator, reduction, placement
    type(c_input), intent(in) :: piece
    type(c_ptr), intent(in) :: outputs(*)
    integer(c_size_t), value :: count
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_mpi_result_type(reduction, piece, placement, index, dtype, rank, shape, &
                                            error) bind(c)
    import
    type(c_ptr), value :: reduction, placement
    type(c_input), intent(in) :: piece
    integer(c_size_t), value :: index
    integer(c_int), intent(out) :: dtype, rank
    integer(c_int64_t), intent(out) :: shape(c_max_rank)
    type(c_ptr), intent(out) :: error
  end function
  integer(c_int) function c_mpi_together(communicator, status, message, error) bind(c)
    import
    type(c_ptr), value :: communicator, message
    integer(c_int), value :: status
    type(c_ptr), intent(out) :: error
  end function
end interface
