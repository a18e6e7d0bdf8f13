! Sorts particles by cell across the ranks, moves their masses the same way, and moves them back.
!
!   mpifort $(pkg-config --variable=fortran_source duosort-mpi) cells.f90 \
!     $(pkg-config --libs duosort-mpi) -o cells && mpiexec -n 4 cells
program cells_across_ranks
  use mpi
  use duosort_mpi
  implicit none
  integer, parameter :: n = 1000
  integer(c_int32_t), target :: cells(n)
  integer(c_int64_t), target :: origins(n)
  real(c_double), target :: masses(n), moved(n), returned(n)
  integer(c_size_t), target :: share
  integer(c_size_t) :: scratch
  type(duosort_desc) :: desc = DUOSORT_DESC_INIT
  type(duosort_mpi_arrays) :: arrays = DUOSORT_MPI_ARRAYS_INIT
  type(c_ptr) :: plan, route
  integer :: rank, ranks, provided, i, error

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  ! The particles are numbered from 1 across the ranks. Their cells fall as their numbers rise.
  cells = [(-(rank * n + i), i = 1, n)]
  masses = [(rank * n + i, i = 1, n)]

  desc%key_type = DUOSORT_KEY_I32
  desc%flags = DUOSORT_ONE_BASED
  call check(duosort_mpi_plan_create(c_null_ptr, desc, MPI_COMM_WORLD, plan))
  arrays%count = n
  arrays%keys = c_loc(cells)
  arrays%origins = c_loc(origins)
  arrays%share = DUOSORT_MPI_EVEN
  arrays%sorted_count = c_loc(share)
  call check(duosort_mpi_scratch_size(plan, arrays, 1, scratch))
  call check(duosort_mpi_sort(plan, arrays, route))
  call check(duosort_mpi_forward(route, c_sizeof(masses(1)), c_loc(masses), c_loc(moved)))
  call check(duosort_mpi_backward(route, c_sizeof(masses(1)), c_loc(moved), c_loc(returned)))

  if (share /= n .or. any(origins /= [((ranks - rank) * n + 1 - i, i = 1, n)])) error stop "origins"
  if (any(cells /= -origins) .or. any(nint(moved) /= origins)) error stop "forward"
  if (any(nint(returned) /= nint(masses))) error stop "backward"

  ! Without a route. The cells are in order now, so each stays where it is.
  call check(duosort_mpi_sort(plan, arrays))
  if (any(origins /= [(rank * n + i, i = 1, n)])) error stop "second sort"
  print "(*(g0))", "rank ", rank, " has cells ", cells(1), " to ", cells(n), ", and at most ", &
    scratch, " bytes of scratch"

  call duosort_mpi_route_destroy(route)
  call duosort_mpi_plan_destroy(plan)
  call MPI_Finalize(error)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == DUOSORT_OK) return
    print *, duosort_last_error()
    error stop
  end subroutine

end program
