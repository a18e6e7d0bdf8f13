! Calls each function that released.f90 does not, to show that its arguments arrive.
program operations
  use duosort
  implicit none

  integer(c_int32_t), parameter :: unsorted(6) = [5, -2, 9, 5, 0, -2]
  type(c_ptr) :: context, plan
  type(duosort_config) :: config = DUOSORT_CONFIG_INIT
  type(duosort_desc) :: desc = DUOSORT_DESC_INIT

  config%backend = DUOSORT_BACKEND_CPU
  config%threads = 1
  desc%key_type = DUOSORT_KEY_I32
  call require(duosort_context_create(config, context))
  call require(duosort_plan_create(context, desc, plan))
  call selections()
  call merging()
  call groups()
  call float_scan()
  call strings_with_a_later_key()
  call queries()
  call duosort_plan_destroy(plan)
  call duosort_context_destroy(context)

contains

  subroutine require(status)
    integer(c_int), intent(in) :: status
    if (status == DUOSORT_OK) return
    print *, duosort_last_error()
    error stop
  end subroutine

  subroutine selections()
    integer(c_int32_t), target :: keys(6), chosen(2), ranks(2)
    type(duosort_arrays) :: arrays
    keys = unsorted
    arrays = DUOSORT_ARRAYS_INIT
    arrays%count = 6
    arrays%keys = c_loc(keys)
    arrays%keys_out = c_loc(chosen)
    call require(duosort_top(plan, arrays, 2_c_size_t))
    if (any(chosen /= [-2, -2])) error stop "top"

    ranks = [2, 5]
    arrays%rank_count = 2
    arrays%ranks = c_loc(ranks)
    call require(duosort_select(plan, arrays))
    if (any(chosen /= [0, 9])) error stop "select"

    arrays%rank_count = 1
    arrays%keys_out = c_null_ptr
    call require(duosort_partition(plan, arrays))
    if (any(keys /= [-2, -2, 0, 5, 9, 5])) error stop "partition"
  end subroutine

  subroutine merging()
    integer(c_int32_t), target :: keys(5), offsets(3), order(5)
    type(duosort_arrays) :: arrays
    keys = [1, 4, 7, -3, 4]
    offsets = [0, 3, 5]
    arrays = DUOSORT_ARRAYS_INIT
    arrays%count = 5
    arrays%keys = c_loc(keys)
    arrays%permutation = c_loc(order)
    arrays%segment_count = 2
    arrays%segment_offsets = c_loc(offsets)
    call require(duosort_merge(plan, arrays))
    if (any(keys /= [-3, 1, 4, 4, 7]) .or. any(order /= [3, 0, 1, 4, 2])) error stop "merge"
  end subroutine

  subroutine groups()
    integer(c_int32_t), target :: keys(5), distinct(5), counts(5), found
    real(c_double), target :: masses(5), most(5)
    type(duosort_unique_arrays) :: unique
    type(duosort_reduce_arrays) :: reduce
    keys = [-1, -1, 4, 8, 8]
    unique = DUOSORT_UNIQUE_ARRAYS_INIT
    unique%count = 5
    unique%keys = c_loc(keys)
    unique%keys_out = c_loc(distinct)
    unique%counts = c_loc(counts)
    unique%group_count = c_loc(found)
    call require(duosort_unique(plan, unique))
    if (found /= 3 .or. any([distinct(:3), counts(:3)] /= [-1, 4, 8, 2, 1, 2])) error stop "unique"

    masses = [1, 2, 3, 5, 4]
    reduce = DUOSORT_REDUCE_ARRAYS_INIT
    reduce%count = 5
    reduce%element_type = DUOSORT_KEY_F64
    reduce%reduction = DUOSORT_MAX
    reduce%input = c_loc(masses)
    reduce%output = c_loc(most)
    reduce%keys = c_loc(keys)
    reduce%group_count = c_loc(found)
    call require(duosort_reduce(plan, reduce))
    if (any(nint(most(:3)) /= [2, 3, 5])) error stop "reduce"
  end subroutine

  subroutine float_scan()
    real(c_float), target :: pairs(2, 3)
    type(duosort_scan_arrays) :: scan
    pairs = reshape([1, 10, 2, 20, 3, 30], shape(pairs))
    scan = DUOSORT_SCAN_ARRAYS_INIT
    scan%count = 3
    scan%element_type = DUOSORT_KEY_F32
    scan%components = 2
    scan%input = c_loc(pairs)
    call require(duosort_scan(plan, scan))
    if (any(nint([pairs]) /= [0, 0, 1, 10, 3, 30])) error stop "scan"
  end subroutine

  subroutine strings_with_a_later_key()
    character(3), target :: names(3)
    integer(c_int16_t), target :: ages(3)
    real(c_double), target :: masses(3)
    type(duosort_later_key), target :: by_age
    type(duosort_column), target :: later, more
    type(duosort_desc) :: table
    type(duosort_arrays) :: arrays
    type(c_ptr) :: table_plan
    names = ["owl", "ant", "owl"]
    ages = int([1, 2, 3], c_int16_t)
    masses = [10, 20, 30]
    by_age = duosort_later_key(DUOSORT_KEY_I16, DUOSORT_DESCENDING)
    table = DUOSORT_DESC_INIT
    table%key_type = DUOSORT_KEY_BYTES
    table%key_size = len(names)
    table%later_key_count = 1
    table%later_keys = c_loc(by_age)
    call require(duosort_plan_create(context, table, table_plan))

    later = duosort_column(c_loc(ages))
    more = duosort_column(c_loc(masses), element_size=c_sizeof(masses(1)))
    arrays = DUOSORT_ARRAYS_INIT
    arrays%count = 3
    arrays%keys = c_loc(names)
    arrays%later_keys = c_loc(later)
    arrays%more_value_count = 1
    arrays%more_values = c_loc(more)
    call require(duosort_sort(table_plan, arrays))
    call duosort_plan_destroy(table_plan)
    if (any(names /= ["ant", "owl", "owl"]) .or. any(ages /= [2, 3, 1])) error stop "later keys"
    if (any(nint(masses) /= [20, 30, 10])) error stop "more values"
  end subroutine

  subroutine queries()
    type(duosort_plan_info) :: info
    type(duosort_device_info) :: device
    info = DUOSORT_PLAN_INFO_INIT
    call require(duosort_plan_describe(plan, 100000_c_size_t, info))
    if (info%key_words /= 1 .or. len(duosort_text(info%steps)) == 0) error stop "plan_describe"
    if (duosort_context_threads(context) /= 1) error stop "threads"
    if (verify(duosort_version(), "0123456789.") /= 0) error stop "version"
    if (index(duosort_strerror(DUOSORT_ERROR_NO_MEMORY), "memory") == 0) error stop "strerror"
    device = DUOSORT_DEVICE_INFO_INIT
    if (duosort_device_describe(9999_c_size_t, device) /= DUOSORT_ERROR_NO_DEVICE) error stop
    if (duosort_context_device(c_null_ptr, device) /= DUOSORT_ERROR_INVALID) error stop "device"
  end subroutine
end program
