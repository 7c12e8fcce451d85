program ranks
  use MPI_MODULE
  implicit none
  integer :: rank, other, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Sendrecv(rank, 1, MPI_INTEGER, 1 - rank, 7, other, 1, MPI_INTEGER, 1 - rank, 7, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  if (other /= 1 - rank .or. error /= 0) error stop
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Pcontrol(1)
  call MPI_Finalize(error)
end program
