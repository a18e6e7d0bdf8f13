! duosort across MPI ranks, for Fortran 2008. Compile this file with your program, after duosort.f90.
!
! The names and rules are those of duosort_mpi.h, with the differences that duosort.f90 lists, and:
!   - A communicator is its integer handle: `comm` under `use mpi`, comm%MPI_VAL under mpi_f08.
!   - duosort_mpi_sort makes a route if it is given a third argument.
!
! SPDX-License-Identifier: MIT
module duosort_mpi
  use duosort
  implicit none

  enum, bind(c)
    enumerator :: DUOSORT_MPI_SAME = 0, DUOSORT_MPI_EVEN, DUOSORT_MPI_GIVEN
  end enum

  type, bind(c) :: duosort_mpi_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0
    type(c_ptr) :: keys = c_null_ptr, keys_out = c_null_ptr
    type(c_ptr) :: values = c_null_ptr, values_out = c_null_ptr
    type(c_ptr) :: origins = c_null_ptr
    integer(c_int) :: share = 0
    integer(c_size_t) :: output_count = 0
    type(c_ptr) :: sorted_count = c_null_ptr, later_keys = c_null_ptr
    integer(c_size_t) :: more_value_count = 0
    type(c_ptr) :: more_values = c_null_ptr
  end type

  type(duosort_mpi_arrays), parameter :: DUOSORT_MPI_ARRAYS_INIT = &
    duosort_mpi_arrays(c_sizeof(duosort_mpi_arrays()))

  interface
    integer(c_int) function duosort_mpi_plan_create(context, desc, comm, plan) &
      bind(c, name="duosort_mpi_plan_create_f")
      import
      type(c_ptr), value :: context
      type(duosort_desc), intent(in) :: desc
      integer(c_int), value :: comm
      type(c_ptr), intent(out) :: plan
    end function

    subroutine duosort_mpi_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function duosort_mpi_scratch_size(plan, arrays, with_route, size) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_mpi_arrays), intent(in) :: arrays
      integer(c_int), value :: with_route
      integer(c_size_t), intent(out) :: size
    end function

    integer(c_int) function duosort_mpi_forward(route, element_size, input, output) bind(c)
      import
      type(c_ptr), value :: route, input, output
      integer(c_size_t), value :: element_size
    end function

    integer(c_int) function duosort_mpi_backward(route, element_size, input, output) bind(c)
      import
      type(c_ptr), value :: route, input, output
      integer(c_size_t), value :: element_size
    end function

    subroutine duosort_mpi_route_destroy(route) bind(c)
      import
      type(c_ptr), value :: route
    end subroutine
  end interface

contains

  ! An optional argument of a C function would need Fortran 2018.
  integer(c_int) function duosort_mpi_sort(plan, arrays, route)
    type(c_ptr), intent(in) :: plan
    type(duosort_mpi_arrays), intent(in) :: arrays
    type(c_ptr), intent(out), optional, target :: route
    type(c_ptr) :: route_address
    interface
      integer(c_int) function sort_in_c(plan, arrays, route) bind(c, name="duosort_mpi_sort")
        import
        type(c_ptr), value :: plan, route
        type(duosort_mpi_arrays), intent(in) :: arrays
      end function
    end interface
    route_address = c_null_ptr
    if (present(route)) route_address = c_loc(route)
    duosort_mpi_sort = sort_in_c(plan, arrays, route_address)
  end function

end module
