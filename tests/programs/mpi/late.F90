! Rank 0 sends late, through the binding that is chosen by a macro.
program late
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(HEADER)
  include 'mpif.h'
#endif
#if defined(F08)
  type(MPI_Request) :: request
#else
  integer :: request
#endif
  integer :: rank, error
  double precision :: values(10) = 0

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  if (rank == 0) then
    call refine()
    call arrive(rank)
    call MPI_Send(values, 10, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  else
    call MPI_Irecv(values, 10, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, error)
    call arrive(rank)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program

subroutine arrive(rank)
  integer :: rank
  integer(8) :: ticks, rate
  call system_clock(ticks, rate)
  print *, 'late', rank, 0, dble(ticks) / dble(rate)
end subroutine

subroutine refine()
  interface
    subroutine usleep(microseconds) bind(c)
      use iso_c_binding
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  call usleep(250000)
end subroutine
