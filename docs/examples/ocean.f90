! Heat spreads through an ocean that is split over ranks in two dimensions. It prints the same on any
! number of them.
!
!     mpifort -ffpe-trap=invalid,zero,overflow $(pkg-config --variable=fortran_source kernkeep-mpi) \
!       ocean.f90 $(pkg-config --libs kernkeep-mpi) -o ocean
!     mpirun -n 6 ./ocean
program ocean
  use, intrinsic :: iso_fortran_env, only: real64
  use, intrinsic :: ieee_arithmetic, only: ieee_signaling_nan, ieee_value
  use mpi_f08
  use kernkeep_mpi
  implicit none

  integer, parameter :: whole(2) = [61, 43]  ! Longitudes and latitudes
  type(MPI_Comm) :: grid
  type(kk_communicator) :: ranks
  integer :: rank, first(2), last(2), step
  ! These have a halo of one cell, and are indexed as in the whole ocean.
  real(real64), allocatable :: temperature(:, :), area(:, :)
  logical, allocatable :: sea(:, :)

  call MPI_Init()
  call split_domain()
  ranks = kk_communicator_create(grid)
  call initialise()
  do step = 0, 40
    if (mod(step, 20) == 0) call report()
    call exchange_halos()
    call diffuse()
  end do
  call ranks%free()
  call MPI_Finalize()

contains

  subroutine report()
    type(kk_result) :: found
    real(real64) :: heat, mean, zonal(whole(2))
    integer :: warmest

    associate (t => temperature(first(1):last(1), first(2):last(2)), &
               a => area(first(1):last(1), first(2):last(2)), &
               wet => sea(first(1):last(1), first(2):last(2)))
      ! Over all dimensions, no rank need say where its piece is.
      found = kk_reduce("exact_sum,exact_mean", t, weights=a, mask=wet, communicator=ranks)
      heat = found%part(1)
      mean = found%part(2)
      ! A position, or a dimension that is kept, needs `start` and `whole`.
      warmest = kk_reduce("argmax", t, mask=wet, communicator=ranks, start=first, whole=whole)
      zonal = kk_reduce("exact_mean", t, dim=1, mask=wet, communicator=ranks, start=first, whole=whole)
    end associate

    if (rank /= 0) return
    print '("step ", i2, ": heat ", es23.16, ", mean ", f19.16, ", equator ", f19.16, &
          &", warmest at (", i0, ", ", i0, ")")', step, heat, mean, zonal((whole(2) + 1) / 2), &
          mod(warmest - 1, whole(1)) + 1, (warmest - 1) / whole(1) + 1
  end subroutine

  subroutine split_domain()
    integer :: total, counts(2), place(2)
    call MPI_Comm_size(MPI_COMM_WORLD, total)
    counts = 0
    call MPI_Dims_create(total, 2, counts)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, counts, [.false., .false.], .false., grid)
    call MPI_Comm_rank(grid, rank)
    call MPI_Cart_coords(grid, rank, 2, place)
    first = whole * place / counts + 1
    last = whole * (place + 1) / counts
  end subroutine

  !> Land and halos hold signalling NaNs, so that any use of one stops the program.
  subroutine initialise()
    real(real64) :: latitude
    integer :: i, j

    allocate (sea(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1))
    allocate (temperature(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1))
    allocate (area, mold=temperature)
    temperature = ieee_value(latitude, ieee_signaling_nan)
    do j = first(2) - 1, last(2) + 1
      latitude = (j - 22) / 25d0
      area(:, j) = 1d10 * (1 - latitude**2)
      do i = first(1) - 1, last(1) + 1
        sea(i, j) = all([i, j] >= 1 .and. [i, j] <= whole) .and. (i - 20)**2 + (j - 25)**2 > 81
        if (sea(i, j) .and. all([i, j] >= first .and. [i, j] <= last)) then
          temperature(i, j) = 25 * (1 - latitude**2) + 400d0 / (100 + (i - 45)**2 + (j - 18)**2)
        end if
      end do
    end do
  end subroutine

  subroutine exchange_halos()
    integer :: low, high
    associate (t => temperature, i => first(1), j => first(2), m => last(1), n => last(2))
      call MPI_Cart_shift(grid, 0, 1, low, high)
      call shift(t(i, j:n), low, t(m + 1, j:n), high)
      call shift(t(m, j:n), high, t(i - 1, j:n), low)
      call MPI_Cart_shift(grid, 1, 1, low, high)
      call shift(t(i:m, j), low, t(i:m, n + 1), high)
      call shift(t(i:m, n), high, t(i:m, j - 1), low)
    end associate
  end subroutine

  subroutine shift(edge, to, halo, from)
    real(real64), intent(in), contiguous :: edge(:)
    real(real64), intent(inout), contiguous :: halo(:)
    integer, intent(in) :: to, from
    call MPI_Sendrecv(edge, size(edge), MPI_REAL8, to, 0, halo, size(halo), MPI_REAL8, from, 0, grid, &
                      MPI_STATUS_IGNORE)
  end subroutine

  !> What one cell loses its neighbour gains, so the heat changes only by rounding.
  subroutine diffuse()
    integer, parameter :: di(4) = [-1, 1, 0, 0], dj(4) = [0, 0, -1, 1]
    real(real64), allocatable :: before(:, :)
    real(real64) :: gain
    integer :: i, j, k

    allocate (before, source=temperature)
    do j = first(2), last(2)
      do i = first(1), last(1)
        if (.not. sea(i, j)) cycle
        gain = 0
        do k = 1, 4
          if (sea(i + di(k), j + dj(k))) gain = gain + (before(i + di(k), j + dj(k)) - before(i, j))
        end do
        temperature(i, j) = before(i, j) + 5d8 * gain / area(i, j)
      end do
    end do
  end subroutine

end program
