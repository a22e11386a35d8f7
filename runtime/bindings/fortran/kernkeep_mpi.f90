!> All of the module kernkeep, and a way to make a kk_communicator; docs/clusters.md is its guide.
!> Compile it after kernkeep.f90, and link libkernkeep_mpi. It needs none of MPI's own modules.
module kernkeep_mpi
  use, intrinsic :: iso_c_binding, only: c_funloc, c_funptr, c_int
  use kernkeep
  implicit none
  private :: c_funloc, c_funptr, c_int, MPI_Comm, from_handle, from_f08, kk_communicator_from_c

  !> As the MPI standard defines it, so that it is the same type as that of mpi_f08.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  !> Collective. Duplicates an intracommunicator of mpi_f08, or an integer handle.
  interface kk_communicator_create
    module procedure from_handle, from_f08
  end interface

contains

  type(kk_communicator) function from_f08(comm, stat, errmsg) result(communicator)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    communicator = from_handle(int(comm%MPI_VAL), stat, errmsg)
  end function

  type(kk_communicator) function from_handle(comm, stat, errmsg) result(communicator)
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    ! Only their addresses are taken here.
    interface
      subroutine create() bind(c, name="kk_communicator_from_fortran")
      end subroutine
      subroutine release() bind(c, name="kk_communicator_free")
      end subroutine
      subroutine compile() bind(c, name="kk_mpi_compile")
      end subroutine
      subroutine prepare() bind(c, name="kk_mpi_prepare")
      end subroutine
      subroutine run() bind(c, name="kk_mpi_run")
      end subroutine
      subroutine result_type() bind(c, name="kk_mpi_result_type")
      end subroutine
      subroutine together() bind(c, name="kk_mpi_together")
      end subroutine
    end interface
    type(c_funptr) :: f(7)

    ! One by one: gfortran makes any other c_funloc a constant, which the loader cannot relocate.
    f(1) = c_funloc(create)
    f(2) = c_funloc(release)
    f(3) = c_funloc(compile)
    f(4) = c_funloc(prepare)
    f(5) = c_funloc(run)
    f(6) = c_funloc(result_type)
    f(7) = c_funloc(together)
    communicator = kk_communicator_from_c(comm, f(1), f(2), f(3), f(4), f(5), f(6), f(7), stat, errmsg)
  end function

end module
