! A kk_result, and its assignment to the caller's array.

!> The result of operation number `index` in a list such as "mean,std".
type(kk_result) function result_part(self, index)
  class(kk_result), intent(in) :: self
  integer, intent(in) :: index
  if (.not. allocated(self%parts)) return
  if (index < 1 .or. index > size(self%parts)) error stop "kernkeep: there is no such part"
  allocate (result_part%parts(1))
  result_part%parts(1) = self%parts(index)
end function

!> The shape of the first part. It is empty for a scalar, and after a failure.
function result_shape(self) result(extents)
  class(kk_result), intent(in) :: self
  integer(int64), allocatable :: extents(:)
  allocate (extents(0))
  if (allocated(self%parts)) extents = self%parts(1)%shape
end function

!> Whether there is anything to assign to an array of this shape. Stops if it cannot be done.
logical function fits(from, start, extents)
  type(kk_result), intent(in) :: from
  type(c_ptr), intent(in) :: start
  integer(int64), intent(in) :: extents(:)
  character(700) :: message

  fits = allocated(from%parts)  ! If not, the caller has been given the failure in `stat`.
  if (.not. fits) return
  if (size(from%parts) > 1) error stop "kernkeep: there are several results; choose one by %part"
  associate (wanted => from%parts(1)%shape)
    if (all(wanted > 0) .and. .not. c_associated(start)) then
      message = "kernkeep: allocate the variable before assigning it a result of shape "//listed(wanted)
      error stop trim(message)
    end if
    fits = size(wanted) == size(extents)
    if (fits) fits = all(wanted == true_extent(extents))
    if (.not. fits) then
      message = "kernkeep: a result of shape "//listed(wanted)//" is assigned to one of "//listed(extents)
      error stop trim(message)
    end if
  end associate
  fits = all(extents > 0)
end function

function listed(numbers) result(text)
  integer(int64), intent(in) :: numbers(:)
  character(:), allocatable :: text
  character(21 * size(numbers) + 1) :: line
  write (line, '(*(i0, :, ","))') numbers
  text = "("//trim(line)//")"
end function

function integers_of(from) result(values)
  type(part), intent(in) :: from
  integer(int64), allocatable :: values(:)
  integer(int64) :: n

  n = product(from%shape)
  select case (from%dtype)
  case (bool_type, int8_type); values = transfer(from%words, 0_int8, n)
  case (int16_type); values = transfer(from%words, 0_int16, n)
  case (int32_type); values = transfer(from%words, 0_int32, n)
  case (int64_type); values = from%words
  case default; error stop "kernkeep: a real result is assigned to an integer or a logical"
  end select
end function

function reals_of(from) result(values)
  type(part), intent(in) :: from
  real(real64), allocatable :: values(:)
  select case (from%dtype)
  case (real32_type); values = transfer(from%words, 0.0_real32, product(from%shape))
  case (real64_type); values = transfer(from%words, 0.0_real64, product(from%shape))
  case default; values = real(integers_of(from), real64)
  end select
end function

!> Fills `to` with `values`, whose elements have `bits` each. It steps through a section itself,
!> because Flang ignores CONTIGUOUS in a defined assignment and gfortran cannot pack one later.
subroutine store(to, values, bits)
  class(*), intent(inout), target :: to(..)
  type(*), intent(in), target :: values(*)
  integer, intent(in) :: bits
  integer(int64) :: extents(rank(to)), strides(rank(to)), at(rank(to)), bytes, i
  type(c_ptr) :: start, unused
  type(fault) :: failure
  integer :: d

  bytes = bits / 8
  extents = shape(to, int64)
  start = address(to)
  if (has_no_gaps(to)) then
    unused = c_memcpy(start, c_loc(values), int(product(extents) * bytes, c_size_t))
    return
  end if
  call find_strides(to, strides, failure)
  call set_stat(failure)
  at = 0
  do i = 0, product(extents) - 1
    unused = c_memcpy(moved(start, sum(at * strides)), moved(c_loc(values), i * bytes), &
                      int(bytes, c_size_t))
    do d = 1, size(at)
      at(d) = at(d) + 1
      if (at(d) < extents(d)) exit
      at(d) = 0
    end do
  end do
end subroutine

type(c_ptr) function moved(place, bytes)
  type(c_ptr), intent(in) :: place
  integer(int64), intent(in) :: bytes
  moved = transfer(transfer(place, 0_c_intptr_t) + bytes, place)
end function

subroutine assign_real32(to, from)
  real(real32), intent(inout), target :: to(..)
  type(kk_result), intent(in) :: from
  if (.not. fits(from, address(to), shape(to, int64))) return
  if (from%parts(1)%dtype == real32_type) then
    call store(to, from%parts(1)%words, storage_size(to))
  else
    call store(to, real(reals_of(from%parts(1)), real32), storage_size(to))
  end if
end subroutine

subroutine assign_real64(to, from)
  real(real64), intent(inout), target :: to(..)
  type(kk_result), intent(in) :: from
  if (.not. fits(from, address(to), shape(to, int64))) return
  if (from%parts(1)%dtype == real64_type) then
    call store(to, from%parts(1)%words, storage_size(to))
  else
    call store(to, reals_of(from%parts(1)), storage_size(to))
  end if
end subroutine

subroutine assign_int32(to, from)
  integer(int32), intent(inout), target :: to(..)
  type(kk_result), intent(in) :: from
  integer(int64), allocatable :: values(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  values = integers_of(from%parts(1))
  if (any(int(values, int32) /= values)) error stop "kernkeep: the result needs an integer(int64)"
  call store(to, int(values, int32), storage_size(to))
end subroutine

subroutine assign_int64(to, from)
  integer(int64), intent(inout), target :: to(..)
  type(kk_result), intent(in) :: from
  if (.not. fits(from, address(to), shape(to, int64))) return
  call store(to, integers_of(from%parts(1)), storage_size(to))
end subroutine

subroutine assign_logical(to, from)
  logical, intent(inout), target :: to(..)
  type(kk_result), intent(in) :: from
  if (.not. fits(from, address(to), shape(to, int64))) return
  call store(to, integers_of(from%parts(1)) /= 0, storage_size(to))
end subroutine
