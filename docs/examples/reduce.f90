! A mean along a dimension, a median over neighbourhoods, and the maximum of a section.
program reduce
  use, intrinsic :: iso_fortran_env, only: real64
  use kernkeep
  implicit none

  real(real64) :: field(3, 2), means(2), medians(2, 2)  ! Three nodes on two levels.
  type(kk_groups) :: neighbours
  integer :: place

  field = reshape([1, 2, 6, 10, 20, 60], shape(field))
  means = kk_reduce("mean", field, dim=1)
  print '("mean ", f0.1)', means

  neighbours = kk_groups_from_offsets([1, 3, 6], [1, 2, 1, 2, 3])
  medians = kk_reduce("median", field, groups=neighbours)
  call neighbours%free()
  print '("median ", f0.1)', medians

  place = kk_reduce("argmax", field(2, :))  ! The section is read where it lies.
  print '("argmax ", i0)', place
end program
