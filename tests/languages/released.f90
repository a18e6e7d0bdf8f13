! A program for release 0.1.0's module, which must never need a change. Its constructors are
! positional, and its own names are among those that the module now keeps private.
program released
  use duosort
  implicit none

  integer(c_int32_t), target :: keys(4) = [3, -1, 3, 0], sorted(4), order(4), inverse(4)
  integer(c_int32_t), target :: lower(4), upper(4), total, offsets(2) = [0, 4]
  real(c_double), target :: values(4) = [1, 2, 3, 4], moved(4)
  integer(c_size_t), parameter :: n = 4, none = 0
  integer(c_size_t) :: padded_in, padded_out
  integer :: span, report, failure, sort_span, error_unit
  type(c_ptr) :: context, plan
  type(duosort_run) :: run

  span = duosort_context_create(duosort_config(DUOSORT_CONFIG_INIT%struct_size, &
    DUOSORT_BACKEND_CPU, 1, c_null_ptr, c_null_ptr, c_null_ptr, none), context)
  report = duosort_plan_create(context, duosort_desc(DUOSORT_DESC_INIT%struct_size, n, 8, 4, &
    DUOSORT_KEY_I32, DUOSORT_ASCENDING, DUOSORT_FLOAT_NUMERIC, DUOSORT_LAYOUT_LINEAR, 0, 0, &
    DUOSORT_ONE_BASED, none, none), plan)
  failure = duosort_plan_prepare(plan)
  sort_span = duosort_sort(plan, duosort_arrays(DUOSORT_ARRAYS_INIT%struct_size, n, none, &
    c_loc(keys), c_loc(sorted), c_loc(values), c_loc(moved), c_loc(order), c_loc(inverse), 1, &
    c_loc(offsets)))
  error_unit = duosort_pad(plan, n, padded_in, padded_out)
  if (any([span, report, failure, sort_span, error_unit] /= DUOSORT_OK)) error stop "a status"
  if (any(sorted /= [-1, 0, 3, 3]) .or. any(nint(moved) /= [2, 4, 1, 3])) error stop "sort"
  if (any(order /= [2, 4, 1, 3]) .or. any(inverse /= [3, 1, 4, 2])) error stop "indices"
  if (padded_out /= 256) error stop "pad"

  run = duosort_run(DUOSORT_RUN_INIT%struct_size, 0, 0, c_null_ptr, c_null_ptr, none, 0d0)
  if (duosort_last_run(run) /= 0 .or. run%backend /= DUOSORT_BACKEND_CPU) error stop "last_run"
  if (len(duosort_text(run%reason)) == 0) error stop "text"

  if (duosort_bounds(plan, duosort_bounds_arrays(DUOSORT_BOUNDS_ARRAYS_INIT%struct_size, n, n, &
    c_loc(sorted), c_loc(lower), c_loc(upper), c_null_ptr, DUOSORT_ABSENT_FILL, 9)) /= 0) error stop
  if (any(lower /= [1, 9, 9, 2])) error stop "bounds"

  if (duosort_search(plan, duosort_search_arrays(DUOSORT_SEARCH_ARRAYS_INIT%struct_size, n, n, &
    c_loc(sorted), c_loc(keys), c_loc(lower), c_loc(upper))) /= 0) error stop
  if (any(upper /= [4, 1, 4, 2])) error stop "search"

  if (duosort_scan(plan, duosort_scan_arrays(DUOSORT_SCAN_ARRAYS_INIT%struct_size, n, 4, &
    DUOSORT_INCLUSIVE, c_loc(keys), c_loc(lower), c_loc(total))) /= 0) error stop
  if (any(lower /= [3, 2, 5, 5]) .or. total /= 5) error stop "scan"

  if (duosort_gather(plan, duosort_reorder_arrays(DUOSORT_REORDER_ARRAYS_INIT%struct_size, n, n, &
    4, c_loc(order), c_loc(keys), c_loc(lower))) /= 0) error stop
  if (any(lower /= sorted)) error stop "gather"

  if (duosort_keys(keys=keys) /= 0) error stop
  if (duosort_keys(moved(4:1:-1)) /= 0) error stop
  if (any(keys /= sorted) .or. any(nint(moved) /= [4, 3, 2, 1])) error stop "keys"

  call duosort_plan_destroy(plan)
  call duosort_context_destroy(context)
end program
