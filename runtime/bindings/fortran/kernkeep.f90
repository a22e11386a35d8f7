!> kernkeep for Fortran 2018; docs/embedding.md is its guide. Compile this one file with your own
!> compiler. It includes those beside it.
!>
!> Dimensions, indices and the results of argmin and argmax count from 1. `stat` and `errmsg` work
!> as in ALLOCATE: without `stat`, a failure stops the program with its message. Threads may share
!> runtimes and groups. Copies of one are the same object, to be freed once.

!> All but kk_reduce. Programs use the module kernkeep, at the end of this file.
module kernkeep_base
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  implicit none

  !> The values of `stat`, as in kernkeep.h.
  integer, parameter :: kk_ok = 0, kk_invalid_argument = 1, kk_invalid_axis = 2, &
    kk_unsupported_type = 3, kk_compile_failed = 4, kk_not_cached = 5, kk_load_failed = 6, &
    kk_io = 7, kk_internal = 9, kk_out_of_memory = 100

  integer, parameter :: max_rank = 15, max_section_rank = 7

  include "kernkeep_c.inc"

  !> Settings and loaded kernels. Until it is created, it is the default one.
  type :: kk_runtime
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: statistics => runtime_statistics
    procedure :: free => runtime_free
  end type

  type :: kk_groups
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: size => groups_size
    procedure :: free => groups_free
    procedure, private :: weighted_real32, weighted_real64
    generic :: weighted => weighted_real32, weighted_real64
  end type

  !> The ranks of an MPI communicator, from kk_communicator_create in the module kernkeep_mpi.
  type :: kk_communicator
    private
    type(c_ptr) :: handle = c_null_ptr
    type(c_funptr) :: release = c_null_funptr, compile = c_null_funptr, prepare = c_null_funptr, &
                      run = c_null_funptr, result_type = c_null_funptr, together = c_null_funptr
  contains
    procedure :: free => communicator_free
  end type

  !> The values of a reducer's `dtype`.
  integer, parameter :: kk_int8 = int8_type, kk_int16 = int16_type, kk_int32 = int32_type, &
    kk_int64 = int64_type, kk_real32 = real32_type, kk_real64 = real64_type

  !> A reducer that `operations` can then name: your own `source`, in C++ and with a real64 result,
  !> or a built-in `operation`. Each option that it has takes the place of the call's.
  type :: kk_reducer
    character(:), allocatable :: name, source
    logical :: gathered = .false., skip_nan = .false.
    character(:), allocatable :: operation
    real(real64), allocatable :: q, q_list(:), ddof, fill, initial, parameters(:)
    integer, allocatable :: min_count
    integer :: dtype = 0
    character(:), allocatable :: method
  end type

  !> A header of a kernel, or a macro and its value.
  type :: kk_named_text
    character(:), allocatable :: name, text
  end type

  !> Texts that end in NUL, and their addresses.
  type :: c_texts
    character(:, c_char), allocatable :: bytes
    type(c_ptr), allocatable :: addresses(:)
  end type

  type :: part
    integer(c_int) :: dtype = 0
    integer(int64), allocatable :: shape(:)
    integer(int64), allocatable :: words(:)  ! The bytes of the elements.
  end type

  !> What kk_reduce returns. Assign it to a real, integer or logical variable of its shape.
  type :: kk_result
    type(part), allocatable, private :: parts(:)
    logical, private :: partial = .false.
  contains
    procedure :: part => result_part
    procedure :: shape => result_shape
  end type

  !> The first failure of a call.
  type :: fault
    integer :: status = kk_ok
    character(:), allocatable :: message
    ! What the latest C function gave, for `note`.
    integer(c_int) :: c_status = kk_ok
    type(c_ptr) :: error = c_null_ptr
  end type

  !> A C view, with the numbers that it points to.
  type :: layout
    type(c_view) :: view
    integer(c_int64_t) :: shape(c_max_rank), strides(max_rank)
  end type

  !> A number as a C view.
  type :: scalar
    real(c_double) :: value
    type(c_view) :: view
  end type

  !> A C reducer, with all that it points to.
  type :: held_reducer
    type(c_reducer) :: c
    character(:, c_char), allocatable :: name, source, operation, method
    real(c_double), allocatable :: q(:), parameters(:)
    real(c_double) :: ddof
    integer(c_int64_t) :: min_count
    type(scalar) :: fill, initial
  end type

  !> The C arguments of one call, with all that they point to.
  type :: c_arguments
    type(c_input) :: input
    type(c_options) :: options
    type(layout) :: operands(3), mask, weights
    type(c_named_view) :: named(3)
    character(2, c_char) :: names(3) = ["x", "y", "z"]//c_null_char
    integer(c_int64_t) :: axes(max_rank), window
    real(c_double), allocatable :: q(:), parameters(:)
    type(scalar) :: fill
    type(held_reducer), allocatable :: reducers(:)
    type(c_ptr), allocatable :: reducer_list(:)
    character(:, c_char), allocatable :: expression
    type(kk_communicator) :: communicator
    logical :: local = .false., partial = .false.
    integer(int8), allocatable :: states(:, :)
    integer(c_int64_t) :: offsets(max_rank), whole(max_rank)
    type(c_placement) :: placed
    type(c_ptr) :: placement = c_null_ptr  ! Of `placed`, if that is set.
    type(fault) :: failure
  end type

  interface assignment(=)
    module procedure assign_real32, assign_real64, assign_int32, assign_int64, assign_logical
  end interface

  !> Group g is indices(offsets(g):offsets(g + 1) - 1), or without `indices` that range itself.
  interface kk_groups_from_offsets
    module procedure from_offsets_int32, from_offsets_int64
  end interface

  !> Group g is indices(starts(g):starts(g) + counts(g) - 1).
  interface kk_groups_from_starts
    module procedure from_starts_int32, from_starts_int64
  end interface

  !> Index i is in group labels(i), or in none if that is below 1. Labels may have any rank.
  interface kk_groups_from_labels
    module procedure from_labels_int32, from_labels_int64
  end interface

contains

  !> The settings of the environment, but for those given. A blank `cache_dir` means none.
  type(kk_runtime) function kk_runtime_create(cache_dir, target, log, threads, stat, errmsg) &
    result(runtime)
    character(*), intent(in), optional :: cache_dir, target, log
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:, c_char), allocatable, target :: cache_dir_text, target_text, log_text
    type(c_settings) :: settings
    type(fault) :: failure

    settings%size = c_sizeof(settings)
    if (present(cache_dir)) settings%cache_dir = c_text(cache_dir, cache_dir_text)
    if (present(target)) settings%target = c_text(target, target_text)
    if (present(log)) settings%log = c_text(log, log_text)
    if (present(threads)) settings%threads = threads
    failure%c_status = c_runtime_create(settings, runtime%handle, failure%error)
    call set_stat(failure, stat, errmsg)
  end function

  type(kk_statistics) function runtime_statistics(self, stat, errmsg) result(statistics)
    class(kk_runtime), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(fault) :: failure
    statistics%size = c_sizeof(statistics)
    failure%c_status = c_runtime_statistics(self%handle, statistics, failure%error)
    call set_stat(failure, stat, errmsg)
  end function

  subroutine runtime_free(self)
    class(kk_runtime), intent(inout) :: self
    call c_runtime_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  type(c_ptr) function handle_of(runtime)
    type(kk_runtime), intent(in), optional :: runtime
    handle_of = c_null_ptr
    if (present(runtime)) handle_of = runtime%handle
  end function

  !> The function `entry` of a kernel in C, or with `cxx` in C++, for C_F_PROCPOINTER. It is never
  !> unloaded. With a `communicator` the call is collective, and one rank compiles for all.
  type(c_funptr) function kk_compile(source, entry, cxx, runtime, stat, errmsg, options, defines, &
      headers, libraries, imports, communicator) result(found)
    character(*), intent(in) :: source, entry
    logical, intent(in), optional :: cxx
    type(kk_runtime), intent(in), optional :: runtime
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), intent(in), optional :: options(:), libraries(:), imports(:)
    type(kk_named_text), intent(in), optional :: defines(:), headers(:)
    type(kk_communicator), intent(in), optional :: communicator
    character(:, c_char), allocatable, target :: source_text, entry_text
    type(c_texts), target :: copies(5)
    type(c_ptr), target :: entries(1)
    type(c_recipe) :: recipe
    type(fault) :: failure

    entries(1) = c_text(entry, entry_text)
    recipe = c_recipe(c_sizeof(recipe), name=entries(1), entries=c_loc(entries), entry_count=1)
    recipe%source = c_text(source, source_text)
    if (present(cxx)) recipe%language = merge(1, 0, cxx)
    if (present(options)) recipe%options = list_of_texts(options, copies(1))
    if (present(libraries)) recipe%libraries = list_of_texts(libraries, copies(2))
    if (present(imports)) recipe%imports = list_of_texts(imports, copies(3))
    if (present(defines)) recipe%defines = list_of_named_texts(defines, copies(4))
    if (present(headers)) recipe%headers = list_of_named_texts(headers, copies(5))
    found = c_null_funptr
    if (present(communicator)) then
      call compile_together(communicator, handle_of(runtime), recipe, found, failure)
    else
      failure%c_status = c_compile(handle_of(runtime), recipe, found, failure%error)
    end if
    call set_stat(failure, stat, errmsg)
  end function

  subroutine fail(failure, status, message)
    type(fault), intent(inout) :: failure
    integer, intent(in) :: status
    character(*), intent(in) :: message
    if (failure%status /= kk_ok) return
    failure%status = status
    failure%message = message
  end subroutine

  !> Takes over the error of the latest C function.
  subroutine note(failure)
    type(fault), intent(inout) :: failure
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: text
    if (failure%c_status == kk_ok) return
    text = c_error_message(failure%error)
    call c_f_pointer(text, letters, [c_strlen(text)])
    call fail(failure, int(failure%c_status), transfer(letters, repeat(" ", size(letters))))
    call c_error_free(failure%error)
    failure%c_status = kk_ok
  end subroutine

  !> Ends a call, with the error of its latest C function if nothing failed before.
  subroutine set_stat(failure, stat, errmsg)
    type(fault), intent(inout) :: failure
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call note(failure)
    if (present(stat)) stat = failure%status
    if (failure%status == kk_ok) return
    if (present(errmsg)) errmsg = failure%message
    if (.not. present(stat)) error stop "kernkeep: "//failure%message
  end subroutine

  include "kernkeep_views.inc"
  include "kernkeep_groups.inc"
  include "kernkeep_weights.inc"
  include "kernkeep_call.inc"
  include "kernkeep_pieces.inc"
  include "kernkeep_results.inc"

end module

! One kk_reduce for each type, which x, y and z take from IMPLICIT. A single function of class(*)
! would do, but gfortran 12 passes it a section such as cells%depth as the wrong bytes.

module kernkeep_real32
  use kernkeep_base
  implicit real(real32) (x-z)
  integer(c_int), parameter :: dtype = real32_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_real64
  use kernkeep_base
  implicit real(real64) (x-z)
  integer(c_int), parameter :: dtype = real64_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_int8
  use kernkeep_base
  implicit integer(int8) (x-z)
  integer(c_int), parameter :: dtype = int8_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_int16
  use kernkeep_base
  implicit integer(int16) (x-z)
  integer(c_int), parameter :: dtype = int16_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_int32
  use kernkeep_base
  implicit integer(int32) (x-z)
  integer(c_int), parameter :: dtype = int32_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_int64
  use kernkeep_base
  implicit integer(int64) (x-z)
  integer(c_int), parameter :: dtype = int64_type
  include "kernkeep_reduce.inc"
end module

module kernkeep_logical
  use kernkeep_base
  implicit logical (x-z)
  integer(c_int), parameter :: dtype = bool_type
  include "kernkeep_reduce.inc"
end module

module kernkeep
  use kernkeep_base
  use kernkeep_real32
  use kernkeep_real64
  use kernkeep_int8
  use kernkeep_int16
  use kernkeep_int32
  use kernkeep_int64
  use kernkeep_logical
  implicit none
  private

  public :: kk_reduce, kk_result, assignment(=), kk_reducer, kk_compile, kk_named_text
  public :: kk_groups, kk_groups_from_offsets, kk_groups_from_starts, kk_groups_from_labels
  public :: kk_runtime, kk_runtime_create, kk_statistics
  public :: kk_states, kk_communicator, kk_communicator_from_c
  public :: kk_ok, kk_invalid_argument, kk_invalid_axis, kk_unsupported_type, kk_compile_failed
  public :: kk_not_cached, kk_load_failed, kk_io, kk_internal, kk_out_of_memory
  public :: kk_int8, kk_int16, kk_int32, kk_int64, kk_real32, kk_real64
end module
