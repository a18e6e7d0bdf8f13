! Sorts particles by cell, reorders a field, and finds each cell's particles.
!   gfortran "$(pkg-config --variable=fortran_source duosort)" cells.f90 $(pkg-config --libs duosort)
program cells
  use duosort
  implicit none

  integer(c_int32_t), target :: cell(6) = [3, 1, 3, 0, 1, -1], came_from(6), lower(0:3), upper(0:3)
  real(c_double), target :: mass(6) = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], sorted_mass(6)
  type(duosort_desc) :: desc = DUOSORT_DESC_INIT
  type(duosort_arrays) :: sorting = DUOSORT_ARRAYS_INIT
  type(duosort_reorder_arrays) :: moving = DUOSORT_REORDER_ARRAYS_INIT
  type(duosort_bounds_arrays) :: binning = DUOSORT_BOUNDS_ARRAYS_INIT
  type(c_ptr) :: context, plan
  integer :: c

  ! The default key type is unsigned, and would put the particle in cell -1, off the grid, last.
  desc%key_type = DUOSORT_KEY_I32
  desc%flags = DUOSORT_ONE_BASED
  call require(duosort_context_create(DUOSORT_CONFIG_INIT, context))
  call require(duosort_plan_create(context, desc, plan))

  sorting%count = size(cell)
  sorting%keys = c_loc(cell)
  sorting%permutation = c_loc(came_from)
  call require(duosort_sort(plan, sorting))

  moving%count = size(cell)
  moving%element_size = c_sizeof(mass(1))
  moving%indices = c_loc(came_from)
  moving%input = c_loc(mass)
  moving%output = c_loc(sorted_mass)
  call require(duosort_gather(plan, moving))

  binning%count = size(cell)
  binning%bin_count = size(lower)
  binning%keys = c_loc(cell)
  binning%lower = c_loc(lower)
  binning%upper = c_loc(upper)
  call require(duosort_bounds(plan, binning))
  do c = 0, 3
    print "(a, i0, a, *(f4.1))", "cell ", c, ":", sorted_mass(lower(c) + 1:upper(c))
  end do

  call duosort_plan_destroy(plan)
  call duosort_context_destroy(context)

  if (any(came_from /= [6, 4, 2, 5, 1, 3]) .or. any(upper /= [2, 4, 4, 6])) error stop "wrong"
  call require(duosort_keys(sorted_mass))
  if (any(abs(sorted_mass - mass) > 0)) error stop "wrong"

contains

  subroutine require(status)
    integer(c_int), intent(in) :: status
    if (status /= DUOSORT_OK) then
      print *, duosort_last_error()
      error stop
    end if
  end subroutine
end program
