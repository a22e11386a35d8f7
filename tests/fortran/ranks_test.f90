! The module on six ranks. tests/mpi/test_fortran.py starts it, with the file of an ocean.
program ranks_test
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use mpi_f08
  use kernkeep_mpi
  implicit none

  type(kk_communicator) :: world
  real(real64) :: field(7, 6), one
  character(600) :: message
  integer :: rank, stat, k

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  world = kk_communicator_create(MPI_COMM_WORLD%MPI_VAL)  ! An integer handle
  field = reshape([(mod(37 * k, 11), k=1, size(field))], shape(field))
  call ocean
  call blocks
  call own_communication
  call collective_prepare
  call failures
  call world%free()
  one = kk_reduce("sum", field, communicator=world, stat=stat, errmsg=message)
  call failed(kk_invalid_argument, "has been freed")
  if (rank == 0) print '(a)', "passed"
  call MPI_Finalize()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    write (error_unit, '("rank ", i0, ": ", a)') rank, what
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

  subroutine failed(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    character(len(message)) :: first
    first = message
    call MPI_Bcast(first, len(first), MPI_CHARACTER, 0, MPI_COMM_WORLD)
    call expect(stat == status .and. index(message, words) > 0 .and. message == first, &
                words//" is not in: "//trim(message))
  end subroutine

  !> This rank's block of an uneven grid.
  subroutine cut(whole, grid, first, last)
    integer, intent(in) :: whole(2), grid(2)
    integer, intent(out) :: first(2), last(2)
    associate (place => [mod(rank, grid(1)), rank / grid(1)])
      first = whole * place**2 / grid**2 + 1
      last = whole * (place + 1)**2 / grid**2
    end associate
  end subroutine

  subroutine ocean
    integer, parameter :: grids(2, 5) = reshape([1, 1, 2, 1, 1, 3, 2, 2, 3, 2], [2, 5])
    real(real64), allocatable :: temperature(:, :), area(:), held(:, :)
    real(real64) :: exact, found(2)
    type(MPI_Comm) :: some
    type(kk_communicator) :: ranks
    integer(int64) :: levels, nodes
    integer :: unit, g, way, n, splits, ways(2, 3), halo, first(2), last(2)

    call get_command_argument(1, message)
    open (newunit=unit, file=message, access="stream", action="read")
    read (unit) levels, nodes, exact
    allocate (temperature(nodes, levels), area(nodes))
    read (unit) temperature, area
    close (unit)

    splits = 0
    do g = 1, size(grids, 2)
      n = product(grids(:, g))
      call MPI_Comm_split(MPI_COMM_WORLD, merge(0, MPI_UNDEFINED, rank < n), 0, some)
      if (rank >= n) cycle
      ranks = kk_communicator_create(some)
      ways = reshape([1, n, n, 1, grids(:, g)], shape(ways))
      do way = 1, 3
        halo = merge(2, 0, way == 3)
        call cut(shape(temperature), ways(:, way), first, last)
        associate (i => first(1), j => first(2), m => last(1), l => last(2))
          allocate (held(i - halo:m + halo, j - halo:l + halo), source=ieee_value(one, ieee_quiet_nan))
          held(i:m, j:l) = temperature(i:m, j:l)
          found(1) = kk_reduce("exact_sum", held(i:m, j:l), weights=area(i:m), communicator=ranks)
          found(2) = kk_reduce("exact_sum", held(i:m, j:l), weights=area(i:m), communicator=ranks, &
                               start=first, whole=shape(temperature))
        end associate
        deallocate (held)
        call expect(all(found == exact), "the ocean's total")
        splits = splits + 1
      end do
      call ranks%free()
      call MPI_Comm_free(some)
    end do
    if (rank == 0) print '(i0, a)', splits, " splits gave the exact total"
  end subroutine

  subroutine blocks
    type(kk_result) :: found
    real(real64) :: sums(6)
    integer :: places(6), first(2), last(2), best(2)

    call cut(shape(field), [3, 2], first, last)  ! Ranks 0 and 3 have nothing.
    associate (piece => field(first(1):last(1), first(2):last(2)))
      found = kk_reduce("sum,argmax", piece, dim=1, communicator=world, start=first, whole=shape(field))
      sums = found%part(1)
      places = found%part(2)
      call expect(all(sums == sum(field, 1)) .and. all(places == maxloc(field, 1)), "a kept dimension")
      found = kk_reduce("sum,argmax", piece, communicator=world, start=first, whole=shape(field))
    end associate
    k = found%part(2)
    best = maxloc(field)
    call expect(k == best(1) + 7 * (best(2) - 1), "a position in the whole")
  end subroutine

  subroutine own_communication
    type(kk_result) :: found
    integer(int8), allocatable :: mine(:), everyones(:, :), halves(:, :)
    real(real64) :: sums(7)
    integer :: places(7), i

    associate (piece => field(:, rank + 1:rank + 1))
      mine = kk_states(kk_reduce("sum,argmax", piece, dim=2, partial=.true., start=[1, rank + 1], &
                                 whole=shape(field)))
      allocate (everyones(size(mine), 6), halves(size(mine), 2))
      call MPI_Allgather(mine, size(mine), MPI_BYTE, everyones, size(mine), MPI_BYTE, MPI_COMM_WORLD)
      do i = 1, 2
        halves(:, i) = kk_states(kk_reduce("sum,argmax", piece, dim=2, partial=.true., &
                                           states=everyones(:, i::2)))
      end do
      found = kk_reduce("sum,argmax", piece, dim=2, states=halves)
      sums = found%part(1)
      places = found%part(2)
      call expect(all(sums == sum(field, 2)) .and. all(places == maxloc(field, 2)), "merged states")
      found = kk_reduce("sum,argmax", piece, dim=2, states=halves(2:, :), stat=stat, errmsg=message)
      call failed(kk_invalid_argument, "cannot be the states")
      found = kk_reduce("sum", piece, states=halves(:, :0), stat=stat, errmsg=message)
      call failed(kk_invalid_argument, "has none")
    end associate
  end subroutine

  subroutine collective_prepare
    interface
      integer(c_int) function number() bind(c)
        import
      end function
    end interface
    procedure(number), pointer :: answer
    type(kk_runtime) :: runtime
    type(kk_statistics) :: so_far
    integer(int64) :: compiles

    runtime = kk_runtime_create(cache_dir="")
    call c_f_procpointer(kk_compile("int f(void) { return 42; }", "f", runtime=runtime, &
                                    communicator=world), answer)
    one = kk_reduce("median", [1d0, 2d0, 9d0] + rank, runtime=runtime, communicator=world, local=.true.)
    call expect(answer() == 42 .and. one == 2 + rank, "each rank has its own result")
    so_far = runtime%statistics()
    call MPI_Allreduce(so_far%compiles, compiles, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD)
    call expect(compiles == 2, "each kernel is compiled once, with no cache")
    call runtime%free()
  end subroutine

  !> Each of these is wrong on one rank only.
  subroutine failures
    type(kk_result) :: found
    logical :: odd
    odd = rank == 4
    one = -1
    one = kk_reduce(merge("maen", "mean", odd), field, communicator=world, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "maen")
    call expect(one == -1 .and. index(message, "rank 4 on") > 0, "the rank is named")
    found = kk_reduce("sum", field, dim=merge(3, 1, odd), communicator=world, stat=stat, errmsg=message)
    call failed(kk_invalid_axis, "dim is (3)")
    found = kk_reduce("sum", field, dim=merge(3, 1, odd), communicator=world, local=.true., &
                      stat=stat, errmsg=message)
    call failed(kk_invalid_axis, "dim is (3)")
    found = kk_reduce("argmax", field(:merge(0, 7, odd), :), communicator=world, local=.true., &
                      stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "no values")
    found = kk_reduce("sum", field, communicator=world, partial=odd, stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "your own communication")
    found = kk_reduce("sum", field(:, 1), communicator=world, start=[7 * rank + merge(0, 1, odd)], &
                      whole=[42], stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "ranks 3 and 4 overlap")
    found = kk_reduce("sum", field, start=[1, 1], whole=[7, 6], stat=stat, errmsg=message)
    call failed(kk_invalid_argument, "need a communicator")
  end subroutine

end program
