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
    if (fits) fits = all(wanted == extents)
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

!> Points one of `singles` and `doubles` at the values, if they are real.
subroutine find_reals(from, singles, doubles)
  type(part), intent(in), target :: from
  real(real32), pointer, intent(out) :: singles(:)
  real(real64), pointer, intent(out) :: doubles(:)
  nullify (singles, doubles)
  if (from%dtype == real32_type) call c_f_pointer(c_loc(from%words), singles, [product(from%shape)])
  if (from%dtype == real64_type) call c_f_pointer(c_loc(from%words), doubles, [product(from%shape)])
end subroutine

subroutine assign_real32(to, from)
  real(real32), intent(inout), target, contiguous :: to(..)
  type(kk_result), intent(in), target :: from
  real(real32), pointer :: flat(:)
  real(real32), pointer :: singles(:)
  real(real64), pointer :: doubles(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  call c_f_pointer(address(to), flat, [size(to, kind=int64)])
  call find_reals(from%parts(1), singles, doubles)
  if (associated(singles)) then
    flat = real(singles, real32)
  else if (associated(doubles)) then
    flat = real(doubles, real32)
  else
    flat = real(integers_of(from%parts(1)), real32)
  end if
end subroutine

subroutine assign_real64(to, from)
  real(real64), intent(inout), target, contiguous :: to(..)
  type(kk_result), intent(in), target :: from
  real(real64), pointer :: flat(:)
  real(real32), pointer :: singles(:)
  real(real64), pointer :: doubles(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  call c_f_pointer(address(to), flat, [size(to, kind=int64)])
  call find_reals(from%parts(1), singles, doubles)
  if (associated(singles)) then
    flat = real(singles, real64)
  else if (associated(doubles)) then
    flat = real(doubles, real64)
  else
    flat = real(integers_of(from%parts(1)), real64)
  end if
end subroutine

subroutine assign_int32(to, from)
  integer(int32), intent(inout), target, contiguous :: to(..)
  type(kk_result), intent(in) :: from
  integer(int32), pointer :: flat(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  call c_f_pointer(address(to), flat, [size(to, kind=int64)])
  associate (values => integers_of(from%parts(1)))
    flat = int(values, int32)
    if (any(flat /= values)) error stop "kernkeep: the result needs an integer(int64)"
  end associate
end subroutine

subroutine assign_int64(to, from)
  integer(int64), intent(inout), target, contiguous :: to(..)
  type(kk_result), intent(in) :: from
  integer(int64), pointer :: flat(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  call c_f_pointer(address(to), flat, [size(to, kind=int64)])
  flat = integers_of(from%parts(1))
end subroutine

subroutine assign_logical(to, from)
  logical, intent(inout), target, contiguous :: to(..)
  type(kk_result), intent(in) :: from
  logical, pointer :: flat(:)
  if (.not. fits(from, address(to), shape(to, int64))) return
  call c_f_pointer(address(to), flat, [size(to, kind=int64)])
  flat = integers_of(from%parts(1)) /= 0
end subroutine
