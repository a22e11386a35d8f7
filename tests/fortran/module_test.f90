! The module against Fortran's own intrinsics. The argument names the case to run.
program module_test
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use kernkeep
  implicit none

  real(real64), target :: cube(0:5, -2:4, 3)
  real(real64) :: field(3, 2), one, two(2), three(3)
  real(real64), allocatable :: freed(:)
  character(300) :: name, message
  integer :: k, stat

  ! Whole numbers, all different, so that every sum is exact and every maximum has one place.
  cube = reshape([(mod(37 * k, 127), k=1, size(cube))], shape(cube))
  field = reshape([1, 2, 6, 10, 20, 60], shape(field))

  call get_command_argument(1, name)
  select case (name)
  case ("sections_give_what_the_intrinsics_give"); call sections
  case ("sections_are_read_where_they_lie"); call no_copy
  case ("components_and_expressions_are_read_right"); call components
  case ("every_type_is_read_and_assigned"); call types
  case ("positions_and_neighbour_lists_count_from_one"); call one_based
  case ("keywords_reach_the_engine"); call keywords
  case ("each_reducer_may_have_its_own_options"); call own_options
  case ("first_and_last_go_by_array_element_order"); call ends
  case ("windows_move_along_a_dimension"); call windows
  case ("a_moving_mean_is_the_same_in_a_list"); call fused_windows
  case ("states_merge_only_with_their_own_kind"); call kinds_of_states
  case ("a_piece_may_have_no_label_or_no_groups"); call unlabelled_pieces
  case ("own_kernels_are_compiled_once"); call own_kernels
  case ("failures_set_stat_and_change_nothing"); call failures
  case ("a_failure_without_stat_stops"); one = kk_reduce("maen", field)
  case ("a_result_of_another_shape_stops"); two = kk_reduce("sum", field, dim=2)
  case ("a_result_too_large_for_its_integer_stops"); k = kk_reduce("sum", [huge(k), huge(k)])
  case ("a_variable_that_is_not_allocated_stops")
    freed = two
    deallocate (freed)
    freed = kk_reduce("sum", field, dim=1)
  case default; error stop "there is no such case"
  end select
  print '(a)', "passed"

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine sections
    real(real64), allocatable :: low(:, :), deep(:, :, :, :, :, :, :)
    real(real64) :: plane(3, 4)

    call compare(cube)
    call compare(cube(5:0:-2, ::3, :))
    call compare(cube(1:3, 4:-2:-1, 2:2))
    call compare(cube(2:1, :, :))
    call clipped_to_nothing(5, 2)

    three = kk_reduce("sum", cube(::2, 1, :), dim=2)
    call expect(all(three == sum(cube(::2, 1, :), 2)), "a section that drops a dimension")
    three = kk_reduce("sum", cube, dim=[2, 1])
    call expect(all(three == sum(sum(cube, 1), 1)), "two dimensions")
    allocate (low(-4:-2, -2:-1), source=field)
    two = kk_reduce("sum", low, dim=1)
    call expect(all(two == [9, 90]), "negative bounds")
    deep = reshape(cube, [3, 2, 3, 2, 2, 1, 3], pad=cube)
    one = kk_reduce("sum", deep(::2, :, ::-1, :, :, :, ::2))
    call expect(one == sum(deep(::2, :, ::-1, :, :, :, ::2)), "an empty section of rank 7")
    one = kk_reduce("sum", deep(::2, :, 3:1:-1, :, :, :, ::2))
    call expect(one == sum(deep(::2, :, :, :, :, :, ::2)), "rank 7")
    plane = -1
    plane(2, ::2) = kk_reduce("sum", field, dim=1)
    call expect(all(plane(2, :) == [9, -1, 90, -1]) .and. count(plane > 0) == 2, "into a section")
    plane(3:1:-1, 4:1:-2) = kk_reduce("sum", reshape(field, [1, 3, 2]), dim=1)
    call expect(all(plane(3:1:-1, 4:1:-2) == field) .and. plane(2, 3) == 90, "into a reversed one")
  end subroutine

  !> The bounds are not constants, which the compiler would put right.
  subroutine clipped_to_nothing(low, high)
    integer, intent(in) :: low, high
    real(real64) :: line(6)
    integer :: stat
    character(200) :: message

    line = 1
    one = kk_reduce("exact_sum", line(low:high))
    call expect(one == 0, "bounds that cross")
    two = kk_reduce("sum", field(low:high + 1, :), dim=1)
    call expect(all(two == 0), "bounds that cross in the first dimension")
    line(low:high) = kk_reduce("sum", field(low:high, :), dim=2)
    call expect(all(line == 1), "into bounds that cross")
    one = kk_reduce("sum", line(low:high + 1), stat=stat, errmsg=message)
    call expect(stat == kk_invalid_argument .and. index(message, "(lo:lo-1)") > 0, "like a(*)")
  end subroutine

  subroutine compare(a)
    real(real64), intent(in) :: a(:, :, :)
    real(real64), allocatable :: sums(:, :)
    integer :: d
    do d = 1, 3
      sums = sum(a, d) - 1
      sums = kk_reduce("sum", a, dim=d)
      call expect(all(sums == sum(a, d)), "sum along a dimension")
    end do
  end subroutine

  !> The section is 16 GiB long, and only the two elements that are read exist.
  subroutine no_copy
    real(real64), pointer :: vast(:, :)
    real(real64) :: found(1, 1)
    type(kk_groups) :: first_two

    call c_f_pointer(c_loc(cube), vast, [2_int64**32, 1_int64])
    first_two = kk_groups_from_offsets([1, 3], [1, 2])
    found = kk_reduce("sum", vast(::2, :), groups=first_two)
    call first_two%free()
    call expect(found(1, 1) == cube(0, -2, 1) + cube(2, -2, 1), "the first two elements")
  end subroutine

  subroutine windows
    real(real64), parameter :: line(4) = [1, 2, 4, 8]
    real(real64) :: sums(4)
    sums = kk_reduce("sum", line, window=2)
    call expect(all(sums == [1, 3, 6, 12]), "trailing")
    sums = kk_reduce("sum", line, dim=1, window=3, center=.true.)
    call expect(all(sums == [3, 7, 14, 12]), "centred")
    sums = kk_reduce("sum", line, window=huge(0))
    call expect(all(sums == [1, 3, 7, 15]), "all so far")
  end subroutine

  subroutine components
    type :: cell
      real(real64) :: area, depth
      integer :: id
    end type
    type(cell), target :: cells(4)
    real(real64), pointer :: depths(:)

    cells%area = [1, 1, 2, 4]
    cells%depth = [10, 20, 30, 40]
    cells%id = [4, 3, 2, 1]
    depths => cells%depth
    one = kk_reduce("sum", cells%depth)
    call expect(one == 100, "a component")
    one = kk_reduce("sum", depths)
    call expect(one == 100, "a pointer to a component")
    one = kk_reduce("sum", cells%depth, weights=cells%area, mask=cells%id > 1)
    call expect(one == 90, "components as weights")
    one = kk_reduce("sum", 2 * field([1, 3], :))
    call expect(one == 154, "an expression with a vector subscript")
    three = kk_reduce("sum", transpose(field), dim=1)
    call expect(all(three == [11, 22, 66]), "a transpose")
    cells(:2)%depth = kk_reduce("sum", field, dim=1)
    call expect(all(cells%depth == [9, 90, 30, 40]) .and. sum(cells%area) == 8, "into a component")
    depths = kk_reduce("sum", reshape([1d0, 2d0, 3d0, 4d0], [1, 4]), dim=1)
    call expect(all(cells%depth == [1, 2, 3, 4]) .and. sum(cells%area) == 8, "through a pointer")
  end subroutine

  subroutine types
    real(real32) :: single
    integer(int64) :: long
    logical :: found(2)

    single = kk_reduce("max", real(field, real32))
    one = kk_reduce("max", real(field, real32))
    call expect(single == 60 .and. one == 60, "real32")
    k = kk_reduce("min", int([5, -100], int8))
    call expect(k == -100, "int8")
    single = kk_reduce("min", int([5, -30000], int16))
    call expect(single == -30000, "int16")
    long = kk_reduce("sum", [huge(k), huge(k)])
    call expect(long == 2_int64 * huge(k), "int32")
    long = kk_reduce("max", [1_int64, huge(long)])
    call expect(long == huge(long), "int64")
    found = kk_reduce("any", field > 6, dim=1)
    call expect(all(found .eqv. [.false., .true.]), "logical")
  end subroutine

  subroutine fused_windows
    type(kk_result) :: both
    real(real64), allocatable :: days(:, :), alone(:, :), listed(:, :)

    allocate (days(20, 3000), alone(20, 3000), listed(20, 3000))
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(days)
    alone = kk_reduce("mean", days, dim=2, window=365)
    both = kk_reduce("mean,std", days, dim=2, window=365)
    listed = both%part(1)
    call expect(all(alone == listed), "the same bits")
  end subroutine

  subroutine kinds_of_states
    integer(int8), allocatable :: own(:), pair(:, :)

    own = kk_states(kk_reduce("max", [1d0], partial=.true.))
    pair = spread(own, 2, 2)
    pair(:, 2) = kk_states(kk_reduce("max", [2_int64], partial=.true.))
    one = kk_reduce("max", [1d0], states=pair, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "max of int64")
    pair(:, 2) = kk_states(kk_reduce("min", [2d0], partial=.true.))
    one = kk_reduce("max", [1d0], states=pair, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "min of float64")
  end subroutine

  subroutine unlabelled_pieces
    real(real64) :: ones(256, 2)
    real(real64), allocatable :: sums(:, :)
    integer(int8), allocatable :: first(:), later(:)
    type(kk_groups) :: some, none
    integer :: n

    ones = 1
    do n = 0, 1
      some = kk_groups_from_labels([n, n], count=n)
      none = kk_groups_from_labels([0, 0], count=n)
      first = kk_states(kk_reduce("sum", ones, dim=2, groups=some, partial=.true.))
      later = kk_states(kk_reduce("sum", ones, dim=2, groups=none, partial=.true.))
      allocate (sums(256, n))
      sums = kk_reduce("sum", ones, dim=2, groups=some, states=reshape([first, later], [size(first), 2]))
      call expect(all(sums == 2), "the sums of the labelled piece")
      deallocate (sums)
      call some%free()
      call none%free()
    end do
  end subroutine

  subroutine one_based
    type(kk_groups) :: groups(4)
    integer :: places(6, 3), in_groups(3, 2), i
    real(real64) :: sums(3, 2)

    places = kk_reduce("argmax", cube, dim=2)
    call expect(all(places == maxloc(cube, 2)), "argmax is maxloc")
    k = kk_reduce("argmin", cube)
    call expect(k == minloc(reshape(cube, [size(cube)]), 1), "array element order")

    groups(1) = kk_groups_from_offsets([1, 3, 3, 4], [2, 1, 3])
    groups(2) = kk_groups_from_offsets(int([1, 3, 3, 4], int64))
    groups(3) = kk_groups_from_starts([3, 2, 1], starts=[2, 1, 1], counts=[2, 0, 1])
    groups(4) = kk_groups_from_labels([1, 1, 3])
    do i = 1, size(groups)
      call expect(groups(i)%size() == 3, "the number of groups")
      sums = kk_reduce("sum", field, groups=groups(i))
      call expect(all([sums] == [3, 0, 6, 30, 0, 60]), "sums of groups")
      in_groups = kk_reduce("argmax", field, groups=groups(i), fill=0d0)
      call expect(all([in_groups] == [2, 0, 3, 2, 0, 3]), "argmax of groups, and its fill")
      call groups(i)%free()
    end do

    groups(1) = kk_groups_from_labels([0, 2, 2], count=3)
    sums = kk_reduce("sum", field, groups=groups(1))
    call expect(all([sums] == [0, 8, 0, 0, 80, 0]), "label 0 is in no group")
    call groups(1)%free()

    groups(1) = kk_groups_from_labels(reshape([1, 2, 2, 0, 3, 1], [3, 2]))
    three = kk_reduce("sum", field, groups=groups(1), dim=[1, 2])
    call expect(all([three] == [61, 8, 20]), "labels of two dimensions")
    call groups(1)%free()

    groups(1) = kk_groups_from_offsets([1, 3, 3, 4], [2, 1, 3])
    groups(2) = groups(1)%weighted([2d0, 3d0, 0.5d0])
    sums = kk_reduce("sum", field, groups=groups(2))
    call expect(all([sums] == [7, 0, 3, 70, 0, 30]), "a weight for each entry")
    call groups(1)%free()
    call groups(2)%free()
  end subroutine

  subroutine keywords
    type(kk_result) :: both
    type(kk_reducer) :: scaled
    real(real64) :: column(1, 2), quartiles(2, 3)
    character(20) :: padded = "mean, var"

    both = kk_reduce(padded, field, dim=1, ddof=1d0, keepdims=.true., threads=1)
    call expect(all(both%shape() == [1, 2]), "keepdims")
    column = both%part(2)
    call expect(all(abs([column] - [7, 700]) < 1d-12), "the second of two operations")
    quartiles = kk_reduce("quantile", field, dim=1, q=[0d0, 0.25d0, 1d0])
    call expect(all([quartiles] == [1d0, 10d0, 1.5d0, 15d0, 6d0, 60d0]), "a list of q comes last")
    two = kk_reduce("quantile", field, dim=1, q=1d0)
    call expect(all(two == [6, 60]), "one q")
    two = kk_reduce("sum", field, dim=1, mask=field > 1, min_count=3, fill=-1d0)
    call expect(all(two == [-1, 90]), "min_count and fill")
    two = kk_reduce("sum", field, dim=1, expression="(x - y) * z", y=field(:, 1), z=2d0)
    call expect(all(two == [0, 162]), "an expression, whose operands line up at dimension 1")
    scaled = kk_reducer("last", "double reduce(T* v, Index n, const double* p) {"// &
                        "return p[0] * v[n - 1]; }", gathered=.true.)
    two = kk_reduce("last", field, dim=1, reducer=scaled, parameters=[2d0])
    call expect(all(two == [12, 120]), "one's own reducer")
  end subroutine

  subroutine own_options
    character(*), parameter :: scaled = "double reduce(T* v, Index n, const double* p) {"// &
                                        "return p[0] * v[0]; }"
    type(kk_reducer) :: list(7)
    type(kk_result) :: parts
    real(real64) :: extremes(2, 2)
    integer :: whole

    list(1) = kk_reducer("sample", operation="var", ddof=1d0)
    list(2) = kk_reducer("top", operation="quantile", q=1d0)
    list(3) = kk_reducer("range", operation="percentile", q_list=[0d0, 100d0])
    list(4) = kk_reducer("few", operation="sum", min_count=4, fill=-1d0)
    list(5) = kk_reducer("floor", operation="max", initial=7d0)
    list(6) = kk_reducer("own", scaled, gathered=.true., parameters=[3d0])
    list(7) = kk_reducer("shared", scaled, gathered=.true.)
    parts = kk_reduce("sample,top,range,few,floor,own,shared,var,quantile", field, dim=1, &
                      reducer=list, ddof=2d0, q=0.5d0, parameters=[5d0])
    two = parts%part(1)
    call expect(all(abs(two - [7, 700]) < 1d-12), "its own ddof")
    two = parts%part(2)
    call expect(all(two == [6, 60]), "its own q")
    extremes = parts%part(3)
    call expect(all([extremes] == [1, 10, 6, 60]), "its own list of q")
    two = parts%part(4)
    call expect(all(two == -1), "its own min_count and fill")
    two = parts%part(5)
    call expect(all(two == [7, 60]), "initial")
    two = parts%part(6)
    call expect(all(two == [3, 30]), "its own parameters")
    two = parts%part(7)
    call expect(all(two == [5, 50]), "the call's parameters")
    two = parts%part(8)
    call expect(all(abs(two - [14, 1400]) < 1d-12), "the call's ddof")
    two = parts%part(9)
    call expect(all(two == [2, 20]), "the call's q")

    whole = kk_reduce("whole", [1.5d0, 2.5d0], &
                      reducer=kk_reducer("whole", operation="sum", dtype=kk_int32))
    call expect(whole == 3, "dtype")
    one = kk_reduce("high", [8d0, 1d0, 4d0, 2d0], q=0.5d0, &
                    reducer=kk_reducer("high", operation="quantile", method="higher"))
    call expect(one == 4, "method")
    two = kk_reduce("a", field, dim=1, stat=stat, errmsg=message, &
                    reducer=[kk_reducer("a", operation="quantile", q=0d0, q_list=[1d0])])
    call expect(stat == kk_invalid_argument .and. index(message, "q_list") > 0, "q twice")
  end subroutine

  subroutine ends
    type(kk_result) :: parts

    field(1, 1) = ieee_value(one, ieee_quiet_nan)
    field(3, 2) = field(1, 1)
    parts = kk_reduce("nanfirst,nanlast", field)
    one = parts%part(1)
    call expect(one == 2, "nanfirst")
    one = parts%part(2)
    call expect(one == 20, "nanlast")
    two = kk_reduce("first", field(2:, :), dim=1)
    call expect(all(two == [2, 20]), "first")
    two = kk_reduce("last", field(3:2:-1, :), dim=1)
    call expect(all(two == [2, 20]), "last of a reversed section")
  end subroutine

  subroutine own_kernels
    abstract interface
      real(c_double) function unary(x) bind(c)
        import
        real(c_double), value :: x
      end function
    end interface
    procedure(unary), pointer :: twice
    type(kk_runtime) :: runtime
    type(kk_statistics) :: statistics

    runtime = kk_runtime_create(cache_dir=" ")
    do k = 1, 2
      call c_f_procpointer(kk_compile("double f(double x) { return 2 * x; }", "f", runtime=runtime), twice)
    end do
    one = kk_reduce("sum", field, runtime=runtime)
    statistics = runtime%statistics()
    call runtime%free()
    call expect(statistics%compiles == 2 .and. statistics%compile_seconds > 0, "two compiles")
    call expect(twice(4d0) == 8, "the kernel outlives its runtime")

    call c_f_procpointer(kk_compile( &
      '#include "blas.h"'//new_line("a")// &
      "double f(double x) { int n = N, step = __OPTIMIZE_SIZE__; return dasum_(&n, (double[]){x, M}, &step); }", &
      "f", options=[character(8) :: "-Os", "-std=c11"], libraries=["blas"], imports=["dasum_"], &
      defines=[kk_named_text("N", "2"), kk_named_text("M", "-10")], &
      headers=[kk_named_text("blas.h", "double dasum_(int*, double*, int*);")]), twice)
    call expect(twice(4d0) == 14, "options, defines, headers, libraries and imports")
  end subroutine

  subroutine failures
    type(kk_groups) :: groups
    type(kk_runtime) :: runtime
    type(c_funptr) :: kernel

    two = -1
    two = kk_reduce("sum", field, dim=0, stat=stat, errmsg=message)
    call failed(kk_invalid_axis, "dim is (0), but the dimensions are (1,2)")
    two = kk_reduce("sum", field, dim=3, stat=stat, errmsg=message)
    call failed(kk_invalid_axis, "dim is (3)")
    two = kk_reduce("sum", field, y=field, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "need an expression")
    two = kk_reduce("sum", field, weights=two, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "broadcast")
    two = kk_reduce("sum", field(:2, :), dim=2, weights=[1d0, 2d0], stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "two ways")
    three = kk_reduce("mean", field, dim=2, weights=[1d0, 2d0, 5d0], stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "would cancel out of mean")
    groups = kk_groups_from_offsets([1, 3], [1, 0], stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "indices")
    two = kk_reduce("sum", field, groups=groups, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "never made")
    call expect(all(two == -1), "a failed result assigns nothing")
    kernel = kk_compile("int f(void) { return missing; }", "f", stat=stat, errmsg=message)
    call failed(kk_compile_failed, "missing")
    runtime = kk_runtime_create(target="x86-65", stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "x86-65")
    two = kk_reduce("sum", field, dim=1, stat=stat)
    call expect(stat == kk_ok, "success clears stat")
  end subroutine

  subroutine failed(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    call expect(stat == status .and. index(message, words) > 0, words//" is not in: "//trim(message))
  end subroutine

end program
