! The same lists with a weight for each of their indices, in each of the two kinds of real.

type(kk_groups) function weighted_real32(self, weights, stat, errmsg) result(groups)
  class(kk_groups), intent(in) :: self
  real(real32), intent(in), target :: weights(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(weights, real32_type, job%weights, job)
  job%failure%c_status = c_groups_weighted(self%handle, view_of(job%weights), groups%handle, &
            job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function

type(kk_groups) function weighted_real64(self, weights, stat, errmsg) result(groups)
  class(kk_groups), intent(in) :: self
  real(real64), intent(in), target :: weights(:)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_arguments), target :: job
  call describe(weights, real64_type, job%weights, job)
  job%failure%c_status = c_groups_weighted(self%handle, view_of(job%weights), groups%handle, &
            job%failure%error)
  call set_stat(job%failure, stat, errmsg)
end function
