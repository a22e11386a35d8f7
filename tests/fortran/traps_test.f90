! Compiled with -ffpe-trap, as many models are.
program traps_test
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_fortran_env
  use kernkeep
  implicit none

  real(real64) :: field(3, 2), one, two(2)
  real(real64), allocatable :: large(:)
  logical :: wet(3, 2), halting(3), raised(3)

  field = reshape([1, 2, 3, 10, 20, 30], shape(field))
  one = kk_reduce("std", field(:, 1), ddof=1.0_real64)
  if (one /= 1) error stop "std"

  wet(:, 1) = .true.
  wet(:, 2) = .false.
  two = kk_reduce("mean", field, dim=1, mask=wet, fill=-999.0_real64)
  if (any(two /= [2, -999])) error stop "a mean that is wholly masked"

  field(2, 2) = ieee_value(one, ieee_quiet_nan)
  two = kk_reduce("nanmedian", field, dim=1)
  if (any(two /= [2, 20])) error stop "nanmedian"

  allocate (large(2**21), source=huge(one))  ! Enough for threads.
  one = kk_reduce("sum", large)
  if (ieee_is_finite(one)) error stop "a sum that overflows"

  call ieee_get_halting_mode(ieee_usual, halting)
  call ieee_get_flag(ieee_usual, raised)
  if (.not. all(halting)) error stop "the traps are no longer on"
  if (any(raised)) error stop "a flag was left raised"
  print '(a)', "passed"
end program
