! Groups from one-based lists, in each of the two kinds of integer.

type(kk_groups) function from_offsets_int32(offsets, indices, stat, errmsg) result(groups)
  integer(int32), intent(in), target :: offsets(:)
  integer(int32), intent(in), target, optional :: indices(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(offsets, int32_type, job%operands(1), job)
  if (present(indices)) call describe(indices, int32_type, job%operands(2), job)
  job%failure%c_status = c_groups_from_offsets(view_of(job%operands(1)), &
            view_of(job%operands(2)), 1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function from_starts_int32(indices, starts, counts, stat, errmsg) result(groups)
  integer(int32), intent(in), target :: indices(:), starts(:), counts(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(indices, int32_type, job%operands(1), job)
  call describe(starts, int32_type, job%operands(2), job)
  call describe(counts, int32_type, job%operands(3), job)
  job%failure%c_status = c_groups_from_starts(view_of(job%operands(1)), view_of(job%operands(2)), &
            view_of(job%operands(3)), 1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function from_labels_int32(labels, count, stat, errmsg) result(groups)
  integer(int32), intent(in), target :: labels(..)
  integer, intent(in), optional :: count
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(labels, int32_type, job%operands(1), job)
  job%failure%c_status = c_groups_from_labels(view_of(job%operands(1)), given_count(count), &
            1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function from_offsets_int64(offsets, indices, stat, errmsg) result(groups)
  integer(int64), intent(in), target :: offsets(:)
  integer(int64), intent(in), target, optional :: indices(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(offsets, int64_type, job%operands(1), job)
  if (present(indices)) call describe(indices, int64_type, job%operands(2), job)
  job%failure%c_status = c_groups_from_offsets(view_of(job%operands(1)), &
            view_of(job%operands(2)), 1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function from_starts_int64(indices, starts, counts, stat, errmsg) result(groups)
  integer(int64), intent(in), target :: indices(:), starts(:), counts(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(indices, int64_type, job%operands(1), job)
  call describe(starts, int64_type, job%operands(2), job)
  call describe(counts, int64_type, job%operands(3), job)
  job%failure%c_status = c_groups_from_starts(view_of(job%operands(1)), view_of(job%operands(2)), &
            view_of(job%operands(3)), 1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function from_labels_int64(labels, count, stat, errmsg) result(groups)
  integer(int64), intent(in), target :: labels(..)
  integer, intent(in), optional :: count
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(labels, int64_type, job%operands(1), job)
  job%failure%c_status = c_groups_from_labels(view_of(job%operands(1)), given_count(count), &
            1_c_int, groups%handle, job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

integer(c_int64_t) function given_count(count)
  integer, intent(in), optional :: count
  given_count = -1
  if (present(count)) given_count = max(count, 0)
end function

!> The number of groups.
integer(int64) function groups_size(self)
  class(kk_groups), intent(in) :: self
  groups_size = c_groups_size(self%handle)
end function

subroutine groups_free(self)
  class(kk_groups), intent(inout) :: self
  call c_groups_free(self%handle)
  self%handle = c_null_ptr
end subroutine
