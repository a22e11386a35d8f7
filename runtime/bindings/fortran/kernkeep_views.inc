! Arrays as C views. The dimensions are reversed, so that C's order is array element order.

!> Describes `array` where it lies. A logical is read as an integer that is cast to bool.
subroutine describe(array, dtype, place, job)
  class(*), intent(in), target :: array(..)
  integer(c_int), intent(in) :: dtype
  type(layout), intent(inout), target :: place
  type(c_arguments), intent(inout), target :: job
  integer(int64) :: extents(rank(array))
  integer :: n

  n = rank(array)
  extents = shape(array, int64)
  place%shape(n:1:-1) = true_extent(extents)
  place%view = c_view(c_sizeof(place%view), dtype=dtype, rank=n, shape=c_loc(place%shape))
  if (dtype == bool_type) then
    place%view%dtype = int8_type + trailz(storage_size(.true.) / 8)
    place%view%cast = bool_type
  end if

  if (may_be_assumed_size(extents)) then
    call fail(job%failure, kk_invalid_argument, "an assumed-size array needs its last bound. "// &
              "An empty section (lo:lo-2) of the last dimension looks like one: write (lo:lo-1)")
  else if (all(extents > 0)) then
    place%view%data = address(array)
    if (has_no_gaps(array)) return
    place%view%strides = c_loc(place%strides)
    call find_strides(array, place%strides(n:1:-1), job%failure)
  end if
end subroutine

!> gfortran gives an assumed-rank section (lo:hi) the extent hi - lo + 1, even if that is negative.
elemental integer(int64) function true_extent(extent)
  integer(int64), intent(in) :: extent
  true_extent = max(extent, 0_int64)
end function

!> The standard marks one by a last extent of -1. It does not matter if another dimension is empty.
logical function may_be_assumed_size(extents)
  integer(int64), intent(in) :: extents(:)
  integer :: n

  n = size(extents)
  may_be_assumed_size = n > 0
  if (n > 0) may_be_assumed_size = extents(n) == -1 .and. all(extents(:n - 1) > 0)
end function

!> In bytes, of an array that is not empty.
subroutine find_strides(array, strides, failure)
  class(*), intent(in), target :: array(..)
  integer(int64), intent(out) :: strides(:)
  type(fault), intent(inout) :: failure
  integer(int64) :: extents(rank(array)), steps(max_section_rank)
  integer :: d

  extents = shape(array, int64)
  do d = 1, size(extents)
    steps = 0
    if (d <= max_section_rank .and. extents(d) > 1) steps(d) = 1
    strides(d) = distance(array, steps, failure)
  end do
end subroutine

!> The bytes from the first element of `a` to the one that is `s` steps on in each dimension.
integer(c_intptr_t) function distance(a, s, failure)
  class(*), intent(in), target :: a(..)
  integer(int64), intent(in) :: s(max_section_rank)
  type(fault), intent(inout) :: failure
  integer(int64) :: i(max_section_rank)
  type(c_ptr) :: there

  i = s
  there = address(a)
  ! gfortran does not always start these bounds at 1.
  select rank (a)
  rank (1); i(:1) = i(:1) + lbound(a, kind=int64); there = locate(a(i(1)))
  rank (2); i(:2) = i(:2) + lbound(a, kind=int64); there = locate(a(i(1), i(2)))
  rank (3); i(:3) = i(:3) + lbound(a, kind=int64); there = locate(a(i(1), i(2), i(3)))
  rank (4); i(:4) = i(:4) + lbound(a, kind=int64); there = locate(a(i(1), i(2), i(3), i(4)))
  rank (5); i(:5) = i(:5) + lbound(a, kind=int64); there = locate(a(i(1), i(2), i(3), i(4), i(5)))
  rank (6); i(:6) = i(:6) + lbound(a, kind=int64)
    there = locate(a(i(1), i(2), i(3), i(4), i(5), i(6)))
  rank (7); i(:7) = i(:7) + lbound(a, kind=int64)
    there = locate(a(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
  rank default
    call fail(failure, kk_invalid_argument, "a section with gaps may have at most 7 dimensions")
  end select
  distance = transfer(there, distance) - transfer(address(a), distance)
end function

!> gfortran takes every class(*) array to be contiguous, so it is asked as type(*).
logical function has_no_gaps(array)
  type(*), intent(in) :: array(..)
  has_no_gaps = is_contiguous(array)
end function

!> Of the first element.
type(c_ptr) function address(array)
  type(*), intent(in), target :: array(..)
  address = c_loc(array)
end function

!> Not by `address`, for which Flang would build a faulty descriptor of the element.
type(c_ptr) function locate(element)
  type(*), intent(in), target :: element
  locate = c_loc(element)
end function

!> A copy of `text` for C, without its trailing blanks. It lasts as long as `copy`.
type(c_ptr) function c_text(text, copy)
  character(*), intent(in) :: text
  character(:, c_char), allocatable, intent(out), target :: copy
  copy = trim(text)//c_null_char
  c_text = c_loc(copy)
end function

!> Points `copy%addresses` at the texts of `copy%bytes`, which start at `starts`.
type(c_ptr) function addresses_of(copy, starts)
  type(c_texts), intent(inout), target :: copy
  integer, intent(in) :: starts(:)
  integer :: i
  allocate (copy%addresses(size(starts)))
  do i = 1, size(starts)
    copy%addresses(i) = c_loc(copy%bytes(starts(i):starts(i)))
  end do
  addresses_of = c_null_ptr
  if (size(starts) > 0) addresses_of = c_loc(copy%addresses)
end function

!> Adds `text` to `copy`, and says where it starts.
subroutine add_text(copy, text, start)
  type(c_texts), intent(inout) :: copy
  character(*), intent(in) :: text
  integer, intent(out) :: start
  if (.not. allocated(copy%bytes)) copy%bytes = ""
  start = len(copy%bytes) + 1
  copy%bytes = copy%bytes//trim(text)//c_null_char
end subroutine

type(c_list) function list_of_texts(texts, copy) result(list)
  character(*), intent(in) :: texts(:)
  type(c_texts), intent(out), target :: copy
  integer :: starts(size(texts)), i
  do i = 1, size(texts)
    call add_text(copy, texts(i), starts(i))
  end do
  list = c_list(addresses_of(copy, starts), size(texts))
end function

!> A name or a text that was left out is empty.
type(c_list) function list_of_named_texts(texts, copy) result(list)
  type(kk_named_text), intent(in) :: texts(:)
  type(c_texts), intent(out), target :: copy
  integer :: starts(2 * size(texts)), empty, i
  call add_text(copy, "", empty)
  starts = empty
  do i = 1, size(texts)
    if (allocated(texts(i)%name)) call add_text(copy, texts(i)%name, starts(2 * i - 1))
    if (allocated(texts(i)%text)) call add_text(copy, texts(i)%text, starts(2 * i))
  end do
  list = c_list(addresses_of(copy, starts), size(texts))
end function

!> Null for an argument that was not given.
type(c_ptr) function view_of(place)
  type(layout), intent(in), target :: place
  view_of = c_null_ptr
  if (place%view%size /= 0) view_of = c_loc(place%view)
end function
