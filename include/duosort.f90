! duosort's operations on host arrays, for Fortran 2008. Compile this file with your program.
!
! The names and rules are those of duosort.h, with these differences:
!   - Key types are DUOSORT_KEY_U32 and so on, as Fortran cannot tell DUOSORT_U32 from duosort_u32.
!   - Contexts, plans and arrays are of type(c_ptr): pass c_loc of an array that is a target.
!   - So a plan cannot see an array's type: always set desc%key_type. The default is unsigned, and
!     sorts negative integers last. A default integer needs DUOSORT_KEY_I32.
!   - The one-line calls are generic. They take types and counts from their arrays, and count
!     indices from 1.
!   - Functions give Fortran strings, and duosort_text converts those in a structure.
!
! SPDX-License-Identifier: MIT
module duosort
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: DUOSORT_OK = 0, DUOSORT_ERROR_INVALID, DUOSORT_ERROR_TOO_LARGE
    enumerator :: DUOSORT_ERROR_NO_MEMORY, DUOSORT_ERROR_NO_DEVICE, DUOSORT_ERROR_OPENCL
    enumerator :: DUOSORT_ERROR_UNSUPPORTED
    enumerator :: DUOSORT_BACKEND_AUTO = 0, DUOSORT_BACKEND_CPU, DUOSORT_BACKEND_OPENCL
    enumerator :: DUOSORT_KEY_U8 = 1, DUOSORT_KEY_I8, DUOSORT_KEY_U16, DUOSORT_KEY_I16
    enumerator :: DUOSORT_KEY_U32, DUOSORT_KEY_I32, DUOSORT_KEY_U64, DUOSORT_KEY_I64
    enumerator :: DUOSORT_KEY_F32, DUOSORT_KEY_F64, DUOSORT_KEY_F16, DUOSORT_KEY_BF16
    enumerator :: DUOSORT_KEY_U128, DUOSORT_KEY_I128, DUOSORT_KEY_BYTES
    enumerator :: DUOSORT_MAX_KEY_SIZE = 4096, DUOSORT_MAX_LATER_KEYS = 15
    enumerator :: DUOSORT_ASCENDING = 0, DUOSORT_DESCENDING
    enumerator :: DUOSORT_FLOAT_NUMERIC = 0, DUOSORT_FLOAT_TOTAL
    enumerator :: DUOSORT_LAYOUT_LINEAR = 0, DUOSORT_LAYOUT_SLAB
    enumerator :: DUOSORT_KEEP_KEYS = 1, DUOSORT_ONE_BASED = 2
    enumerator :: DUOSORT_PREPARE_PERMUTATION = 4, DUOSORT_PREPARE_INVERSE = 8
    enumerator :: DUOSORT_PREPARE_SEGMENTS = 16, DUOSORT_PREPARE_TOP = 32
    enumerator :: DUOSORT_PREPARE_SELECT = 64, DUOSORT_PREPARE_MERGE = 128
    enumerator :: DUOSORT_PREPARE_REDUCE = 256, DUOSORT_PREPARE_MORE_VALUES = 512
    enumerator :: DUOSORT_ABSENT_BOUND = 0, DUOSORT_ABSENT_FILL, DUOSORT_ABSENT_UNTOUCHED
    enumerator :: DUOSORT_SUM = 0, DUOSORT_MIN, DUOSORT_MAX
    enumerator :: DUOSORT_EXCLUSIVE = 0, DUOSORT_INCLUSIVE
  end enum

  type, bind(c) :: duosort_config
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: backend = 0
    integer(c_int) :: threads = 0
    type(c_ptr) :: device = c_null_ptr
    type(c_ptr) :: target = c_null_ptr
    type(c_ptr) :: cache_folder = c_null_ptr
    integer(c_size_t) :: device_memory = 0
  end type

  type, bind(c) :: duosort_later_key
    integer(c_int) :: key_type = 0, order = 0
    integer(c_size_t) :: key_size = 0, key_offset = 0
  end type

  type, bind(c) :: duosort_desc
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: max_count = 0, value_size = 0, index_size = 0
    integer(c_int) :: key_type = 0, order = 0, float_order = 0, layout = 0
    integer(c_int) :: begin_bit = 0, end_bit = 0
    integer(c_int64_t) :: flags = 0
    integer(c_size_t) :: record_size = 0, key_offset = 0, key_size = 0
    integer(c_size_t) :: later_key_count = 0
    type(c_ptr) :: later_keys = c_null_ptr
  end type

  type, bind(c) :: duosort_column
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr
    integer(c_size_t) :: element_size = 0
  end type

  type, bind(c) :: duosort_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, padded_count = 0
    type(c_ptr) :: keys = c_null_ptr, keys_out = c_null_ptr
    type(c_ptr) :: values = c_null_ptr, values_out = c_null_ptr
    type(c_ptr) :: permutation = c_null_ptr, inverse = c_null_ptr
    integer(c_size_t) :: segment_count = 0
    type(c_ptr) :: segment_offsets = c_null_ptr
    type(c_ptr) :: later_keys = c_null_ptr
    integer(c_size_t) :: more_value_count = 0
    type(c_ptr) :: more_values = c_null_ptr
    integer(c_size_t) :: rank_count = 0
    type(c_ptr) :: ranks = c_null_ptr
  end type

  type, bind(c) :: duosort_bounds_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, bin_count = 0
    type(c_ptr) :: keys = c_null_ptr
    type(c_ptr) :: lower = c_null_ptr, upper = c_null_ptr, counts = c_null_ptr
    integer(c_int) :: absent = 0
    integer(c_int64_t) :: fill = 0
  end type

  type, bind(c) :: duosort_search_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, query_count = 0
    type(c_ptr) :: keys = c_null_ptr, queries = c_null_ptr
    type(c_ptr) :: lower = c_null_ptr, upper = c_null_ptr
  end type

  type, bind(c) :: duosort_unique_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, max_groups = 0
    type(c_ptr) :: keys = c_null_ptr, keys_out = c_null_ptr, later_keys = c_null_ptr
    type(c_ptr) :: offsets = c_null_ptr, counts = c_null_ptr, groups = c_null_ptr
    type(c_ptr) :: group_count = c_null_ptr
  end type

  type, bind(c) :: duosort_reduce_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0
    integer(c_int) :: element_type = 0, components = 0, reduction = 0
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr
    integer(c_size_t) :: segment_count = 0
    type(c_ptr) :: segment_offsets = c_null_ptr
    integer(c_size_t) :: max_groups = 0
    type(c_ptr) :: keys = c_null_ptr, keys_out = c_null_ptr, later_keys = c_null_ptr
    type(c_ptr) :: group_count = c_null_ptr
  end type

  type, bind(c) :: duosort_scan_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, element_size = 0
    integer(c_int) :: kind = 0
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr, total = c_null_ptr
    integer(c_int) :: element_type = 0, components = 0
  end type

  type, bind(c) :: duosort_reorder_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, range = 0, element_size = 0
    type(c_ptr) :: indices = c_null_ptr, input = c_null_ptr, output = c_null_ptr
  end type

  type, bind(c) :: duosort_plan_info
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: backend = 0, key_words = 0, lanes = 0, keys_per_lane = 0
    integer(c_size_t) :: scratch_size = 0
    type(c_ptr) :: target = c_null_ptr, steps = c_null_ptr
  end type

  type, bind(c) :: duosort_run
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: backend = 0, threads = 0
    type(c_ptr) :: device = c_null_ptr, reason = c_null_ptr
    integer(c_size_t) :: pieces = 0
    real(c_double) :: seconds = 0
  end type

  type, bind(c) :: duosort_device_info
    integer(c_size_t) :: struct_size = 0
    type(c_ptr) :: name = c_null_ptr, platform = c_null_ptr, target = c_null_ptr
    integer(c_int64_t) :: memory_size = 0
    integer(c_int) :: compute_units = 0, is_gpu = 0
  end type

  ! Start every structure that has a struct_size from its constant.
  type(duosort_config), parameter :: DUOSORT_CONFIG_INIT = &
    duosort_config(c_sizeof(duosort_config()))
  type(duosort_desc), parameter :: DUOSORT_DESC_INIT = &
    duosort_desc(c_sizeof(duosort_desc()))
  type(duosort_arrays), parameter :: DUOSORT_ARRAYS_INIT = &
    duosort_arrays(c_sizeof(duosort_arrays()))
  type(duosort_bounds_arrays), parameter :: DUOSORT_BOUNDS_ARRAYS_INIT = &
    duosort_bounds_arrays(c_sizeof(duosort_bounds_arrays()))
  type(duosort_search_arrays), parameter :: DUOSORT_SEARCH_ARRAYS_INIT = &
    duosort_search_arrays(c_sizeof(duosort_search_arrays()))
  type(duosort_unique_arrays), parameter :: DUOSORT_UNIQUE_ARRAYS_INIT = &
    duosort_unique_arrays(c_sizeof(duosort_unique_arrays()))
  type(duosort_reduce_arrays), parameter :: DUOSORT_REDUCE_ARRAYS_INIT = &
    duosort_reduce_arrays(c_sizeof(duosort_reduce_arrays()))
  type(duosort_scan_arrays), parameter :: DUOSORT_SCAN_ARRAYS_INIT = &
    duosort_scan_arrays(c_sizeof(duosort_scan_arrays()))
  type(duosort_reorder_arrays), parameter :: DUOSORT_REORDER_ARRAYS_INIT = &
    duosort_reorder_arrays(c_sizeof(duosort_reorder_arrays()))
  type(duosort_plan_info), parameter :: DUOSORT_PLAN_INFO_INIT = &
    duosort_plan_info(c_sizeof(duosort_plan_info()))
  type(duosort_run), parameter :: DUOSORT_RUN_INIT = &
    duosort_run(c_sizeof(duosort_run()))
  type(duosort_device_info), parameter :: DUOSORT_DEVICE_INFO_INIT = &
    duosort_device_info(c_sizeof(duosort_device_info()))

  interface
    integer(c_int) function duosort_context_create(config, context) bind(c)
      import
      type(duosort_config), intent(in) :: config
      type(c_ptr), intent(out) :: context
    end function

    subroutine duosort_context_destroy(context) bind(c)
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function duosort_plan_create(context, desc, plan) bind(c)
      import
      type(c_ptr), value :: context
      type(duosort_desc), intent(in) :: desc
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function duosort_plan_prepare(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function

    subroutine duosort_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function duosort_pad(plan, count, padded_in, padded_out) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: count
      integer(c_size_t), intent(out) :: padded_in, padded_out
    end function

    integer(c_int) function duosort_sort(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_top(plan, arrays, k) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_arrays), intent(in) :: arrays
      integer(c_size_t), value :: k
    end function

    integer(c_int) function duosort_select(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_partition(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_merge(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_bounds(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_bounds_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_search(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_search_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_unique(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_unique_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_reduce(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_reduce_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_scan(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_scan_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_gather(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_reorder_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_scatter(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_reorder_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_invert(plan, arrays) bind(c)
      import
      type(c_ptr), value :: plan
      type(duosort_reorder_arrays), intent(in) :: arrays
    end function

    integer(c_int) function duosort_plan_describe(plan, count, info) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: count
      type(duosort_plan_info), intent(inout) :: info
    end function

    integer(c_int) function duosort_last_run(run) bind(c)
      import
      type(duosort_run), intent(inout) :: run
    end function

    integer(c_int) function duosort_device_describe(index, info) bind(c)
      import
      integer(c_size_t), value :: index
      type(duosort_device_info), intent(inout) :: info
    end function

    integer(c_int) function duosort_context_threads(context) bind(c)
      import
      type(c_ptr), value :: context
    end function

    integer(c_int) function duosort_context_device(context, info) bind(c)
      import
      type(c_ptr), value :: context
      type(duosort_device_info), intent(inout) :: info
    end function
  end interface

  ! ---- One-line calls: ascending, stable, and safe from any thread. ----
  !
  ! As with allocate, a subroutine that fails stops the program unless `stat` is present. That then
  ! gets the status, and duosort_last_error has the cause.
  !
  ! Each pair of types has a procedure of its own, because gfortran 12 hands a class(*) argument the
  ! wrong elements of a section such as particles%mass.

  ! call duosort_sort_array(keys [, stat])
  interface duosort_sort_array
    module procedure array_i8, array_i16, array_i32, array_i64, array_f32, array_f64
  end interface
  private :: array_i8, array_i16, array_i32, array_i64, array_f32, array_f64

  ! call duosort_argsort(keys, order [, stat]), after which keys(order) is sorted
  interface duosort_argsort
    module procedure argsort_i8_i32, argsort_i8_i64, argsort_i16_i32, argsort_i16_i64
    module procedure argsort_i32_i32, argsort_i32_i64, argsort_i64_i32, argsort_i64_i64
    module procedure argsort_f32_i32, argsort_f32_i64, argsort_f64_i32, argsort_f64_i64
  end interface
  private :: argsort_i8_i32, argsort_i8_i64, argsort_i16_i32, argsort_i16_i64
  private :: argsort_i32_i32, argsort_i32_i64, argsort_i64_i32, argsort_i64_i64
  private :: argsort_f32_i32, argsort_f32_i64, argsort_f64_i32, argsort_f64_i64

  ! call duosort_sort_by_key(keys, values [, stat])
  interface duosort_sort_by_key
    module procedure by_key_i32_i32, by_key_i32_i64, by_key_i32_f32, by_key_i32_f64
    module procedure by_key_i64_i32, by_key_i64_i64, by_key_i64_f32, by_key_i64_f64
    module procedure by_key_f32_i32, by_key_f32_i64, by_key_f32_f32, by_key_f32_f64
    module procedure by_key_f64_i32, by_key_f64_i64, by_key_f64_f32, by_key_f64_f64
  end interface
  private :: by_key_i32_i32, by_key_i32_i64, by_key_i32_f32, by_key_i32_f64
  private :: by_key_i64_i32, by_key_i64_i64, by_key_i64_f32, by_key_i64_f64
  private :: by_key_f32_i32, by_key_f32_i64, by_key_f32_f32, by_key_f32_f64
  private :: by_key_f64_i32, by_key_f64_i64, by_key_f64_f32, by_key_f64_f64

  ! status = duosort_keys(keys)
  interface duosort_keys
    module procedure sort_i32, sort_i64, sort_f32, sort_f64
  end interface
  private :: sort_i32, sort_i64, sort_f32, sort_f64

  ! An array of any type, with its stride in bytes. By default there is none. The module copies
  ! strided arrays itself: gfortran 12 passes a strided associate name to a `contiguous` dummy as it is.
  type, private :: span
    type(c_ptr) :: first = c_null_ptr
    integer(c_size_t) :: count = 0, element_size = 0
    integer(c_int) :: key_type = 0
    integer(c_intptr_t) :: stride = 0
  end type

  interface span_of
    module procedure span_i8, span_i16, span_i32, span_i64, span_f32, span_f64
  end interface
  private :: span_i8, span_i16, span_i32, span_i64, span_f32, span_f64
  private :: span_of, sort_span, argsort_span, count_from_one, check_length, failure, report
  private :: locate, element_of, copy_elements, make_contiguous
  private :: c_strlen, c_last_error, c_strerror, c_version

contains

  ! ---- Strings. Their lengths are found beforehand, as gfortran keeps the length of an
  ! allocatable result in a static variable, which threads would share. ----

  pure integer(c_size_t) function c_strlen(string)
    type(c_ptr), intent(in) :: string
    interface
      pure integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    c_strlen = strlen(string)
  end function

  pure type(c_ptr) function c_last_error()
    interface
      pure type(c_ptr) function last_error() bind(c, name="duosort_last_error")
        import
      end function
    end interface
    c_last_error = last_error()
  end function

  pure type(c_ptr) function c_strerror(status)
    integer(c_int), intent(in) :: status
    interface
      pure type(c_ptr) function phrase(status) bind(c, name="duosort_strerror")
        import
        integer(c_int), value :: status
      end function
    end interface
    c_strerror = phrase(status)
  end function

  pure type(c_ptr) function c_version()
    interface
      pure type(c_ptr) function version() bind(c, name="duosort_version")
        import
      end function
    end interface
    c_version = version()
  end function

  function duosort_text(string) result(text)
    type(c_ptr), intent(in) :: string
    character(c_strlen(string)) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(string, letters, [len(text)])
    text = transfer(letters, text)
  end function

  function duosort_last_error() result(text)
    character(c_strlen(c_last_error())) :: text
    text = duosort_text(c_last_error())
  end function

  function duosort_strerror(status) result(text)
    integer(c_int), intent(in) :: status
    character(c_strlen(c_strerror(status))) :: text
    text = duosort_text(c_strerror(status))
  end function

  function duosort_version() result(text)
    character(c_strlen(c_version())) :: text
    text = duosort_text(c_version())
  end function

  ! ---- Spans ----

  subroutine locate(array, first, last)
    type(span), intent(inout) :: array
    type(c_ptr), intent(in) :: first, last
    array%first = first
    array%stride = array%element_size
    if (array%count > 1) array%stride = &
      (transfer(last, array%stride) - transfer(first, array%stride)) / (array%count - 1)
  end subroutine

  type(c_ptr) function element_of(array, i)
    type(span), intent(in) :: array
    integer(c_size_t), intent(in) :: i
    element_of = transfer(transfer(array%first, array%stride) + (i - 1) * array%stride, c_null_ptr)
  end function

  subroutine copy_elements(from, to)
    type(span), intent(in) :: from, to
    integer(c_size_t) :: i
    type(c_ptr) :: ignored
    interface
      type(c_ptr) function memcpy(to, from, bytes) bind(c)
        import
        type(c_ptr), value :: to, from
        integer(c_size_t), value :: bytes
      end function
    end interface
    do i = 1, from%count
      ignored = memcpy(element_of(to, i), element_of(from, i), from%element_size)
    end do
  end subroutine

  ! `made` is the array itself, or a copy in `room`, which is allocated only then.
  integer(c_int) function make_contiguous(array, room, made) result(status)
    type(span), intent(in) :: array
    integer(c_int64_t), allocatable, target, intent(out) :: room(:)
    type(span), intent(out) :: made
    made = array
    status = DUOSORT_OK
    if (array%count == 0 .or. array%stride == array%element_size) return
    allocate (room(array%count * array%element_size / c_sizeof(0_c_int64_t) + 1), stat=status)
    if (status /= 0) then
      status = failure(DUOSORT_ERROR_NO_MEMORY, "no memory for a copy of a strided array")
      return
    end if
    made%first = c_loc(room)
    made%stride = array%element_size
    call copy_elements(array, made)
  end function

  ! ---- What the one-line calls do, for any type ----

  subroutine report(status, stat)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= DUOSORT_OK) then
      write (error_unit, "(2a)") "duosort: ", duosort_last_error()
      flush (error_unit)
      error stop
    end if
  end subroutine

  integer(c_int) function failure(status, cause)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: cause
    interface
      subroutine set_last_error(message) bind(c, name="duosort_set_last_error")
        import
        character(kind=c_char), intent(in) :: message(*)
      end subroutine
    end interface
    call set_last_error(cause // c_null_char)
    failure = status
  end function

  integer(c_int) function check_length(name, array, keys) result(status)
    character(*), intent(in) :: name
    type(span), intent(in) :: array, keys
    character(80) :: cause
    status = DUOSORT_OK
    if (array%count == keys%count) return
    write (cause, "(2a, i0, a, i0)") &
      name, " has ", array%count, " elements, but keys has ", keys%count
    status = failure(DUOSORT_ERROR_INVALID, trim(cause))
  end function

  integer(c_int) function sort_span(keys, values) result(status)
    type(span), intent(in) :: keys
    type(span), intent(in), optional :: values
    type(span) :: sorted, moved
    integer(c_int64_t), allocatable, target :: key_room(:), value_room(:)
    interface
      integer(c_int) function c_sort_by_key(key_type, keys, count, values, value_size) &
        bind(c, name="duosort_sort_by_key")
        import
        integer(c_int), value :: key_type
        type(c_ptr), value :: keys, values
        integer(c_size_t), value :: count, value_size
      end function
    end interface
    if (present(values)) then
      status = check_length("values", values, keys)
      if (status == DUOSORT_OK) status = make_contiguous(values, value_room, moved)
      if (status /= DUOSORT_OK) return
    end if
    status = make_contiguous(keys, key_room, sorted)
    if (status /= DUOSORT_OK) return
    status = c_sort_by_key(keys%key_type, sorted%first, keys%count, moved%first, moved%element_size)
    if (allocated(key_room)) call copy_elements(sorted, keys)
    if (allocated(value_room)) call copy_elements(moved, values)
  end function

  integer(c_int) function argsort_span(keys, order) result(status)
    type(span), intent(in) :: keys, order
    type(span) :: compared
    integer(c_size_t), allocatable :: from_zero(:)
    integer(c_int64_t), allocatable, target :: key_room(:)
    interface
      integer(c_int) function c_argsort(key_type, keys, count, permutation) &
        bind(c, name="duosort_argsort")
        import
        integer(c_int), value :: key_type
        type(c_ptr), value :: keys
        integer(c_size_t), value :: count
        integer(c_size_t), intent(out) :: permutation(*)
      end function
    end interface
    status = check_length("order", order, keys)
    if (status /= DUOSORT_OK .or. keys%count == 0) return
    if (order%key_type == DUOSORT_KEY_I32 .and. keys%count > huge(0_c_int32_t)) then
      status = failure(DUOSORT_ERROR_TOO_LARGE, "2^31 keys or more need a 64-bit order")
      return
    end if
    allocate (from_zero(keys%count), stat=status)
    if (status /= 0) then
      status = failure(DUOSORT_ERROR_NO_MEMORY, "no memory for the indices")
      return
    end if
    status = make_contiguous(keys, key_room, compared)
    if (status == DUOSORT_OK) status = c_argsort(keys%key_type, compared%first, keys%count, from_zero)
    if (status == DUOSORT_OK) call count_from_one(from_zero, order)
  end function

  subroutine count_from_one(from_zero, order)
    integer(c_size_t), intent(in) :: from_zero(:)
    type(span), intent(in) :: order
    integer(c_int32_t), pointer :: narrow
    integer(c_int64_t), pointer :: wide
    integer(c_size_t) :: i
    do i = 1, order%count
      if (order%key_type == DUOSORT_KEY_I32) then
        call c_f_pointer(element_of(order, i), narrow)
        narrow = int(from_zero(i) + 1, c_int32_t)
      else
        call c_f_pointer(element_of(order, i), wide)
        wide = from_zero(i) + 1
      end if
    end do
  end subroutine

  ! ---- The same for each type ----

  type(span) function span_i8(array) result(made)
    integer(c_int8_t), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_I8)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  type(span) function span_i16(array) result(made)
    integer(c_int16_t), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_I16)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  type(span) function span_i32(array) result(made)
    integer(c_int32_t), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_I32)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  type(span) function span_i64(array) result(made)
    integer(c_int64_t), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_I64)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  type(span) function span_f32(array) result(made)
    real(c_float), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_F32)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  type(span) function span_f64(array) result(made)
    real(c_double), intent(in), target :: array(:)
    made = span(c_null_ptr, size(array, kind=c_size_t), storage_size(array) / 8, DUOSORT_KEY_F64)
    if (made%count > 0) call locate(made, c_loc(array(1)), c_loc(array(made%count)))
  end function

  integer(c_int) function sort_i32(keys)
    integer(c_int32_t), intent(inout), target :: keys(:)
    sort_i32 = sort_span(span_of(keys))
  end function

  integer(c_int) function sort_i64(keys)
    integer(c_int64_t), intent(inout), target :: keys(:)
    sort_i64 = sort_span(span_of(keys))
  end function

  integer(c_int) function sort_f32(keys)
    real(c_float), intent(inout), target :: keys(:)
    sort_f32 = sort_span(span_of(keys))
  end function

  integer(c_int) function sort_f64(keys)
    real(c_double), intent(inout), target :: keys(:)
    sort_f64 = sort_span(span_of(keys))
  end function

  subroutine array_i8(keys, stat)
    integer(c_int8_t), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine array_i16(keys, stat)
    integer(c_int16_t), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine array_i32(keys, stat)
    integer(c_int32_t), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine array_i64(keys, stat)
    integer(c_int64_t), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine array_f32(keys, stat)
    real(c_float), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine array_f64(keys, stat)
    real(c_double), intent(inout), target :: keys(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys)), stat)
  end subroutine

  subroutine argsort_i8_i32(keys, order, stat)
    integer(c_int8_t), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i8_i64(keys, order, stat)
    integer(c_int8_t), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i16_i32(keys, order, stat)
    integer(c_int16_t), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i16_i64(keys, order, stat)
    integer(c_int16_t), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i32_i32(keys, order, stat)
    integer(c_int32_t), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i32_i64(keys, order, stat)
    integer(c_int32_t), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i64_i32(keys, order, stat)
    integer(c_int64_t), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_i64_i64(keys, order, stat)
    integer(c_int64_t), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_f32_i32(keys, order, stat)
    real(c_float), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_f32_i64(keys, order, stat)
    real(c_float), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_f64_i32(keys, order, stat)
    real(c_double), intent(in), target :: keys(:)
    integer(c_int32_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine argsort_f64_i64(keys, order, stat)
    real(c_double), intent(in), target :: keys(:)
    integer(c_int64_t), intent(out), target :: order(:)
    integer, intent(out), optional :: stat
    call report(argsort_span(span_of(keys), span_of(order)), stat)
  end subroutine

  subroutine by_key_i32_i32(keys, values, stat)
    integer(c_int32_t), intent(inout), target :: keys(:), values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i32_i64(keys, values, stat)
    integer(c_int32_t), intent(inout), target :: keys(:)
    integer(c_int64_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i32_f32(keys, values, stat)
    integer(c_int32_t), intent(inout), target :: keys(:)
    real(c_float), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i32_f64(keys, values, stat)
    integer(c_int32_t), intent(inout), target :: keys(:)
    real(c_double), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i64_i32(keys, values, stat)
    integer(c_int64_t), intent(inout), target :: keys(:)
    integer(c_int32_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i64_i64(keys, values, stat)
    integer(c_int64_t), intent(inout), target :: keys(:), values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i64_f32(keys, values, stat)
    integer(c_int64_t), intent(inout), target :: keys(:)
    real(c_float), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_i64_f64(keys, values, stat)
    integer(c_int64_t), intent(inout), target :: keys(:)
    real(c_double), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f32_i32(keys, values, stat)
    real(c_float), intent(inout), target :: keys(:)
    integer(c_int32_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f32_i64(keys, values, stat)
    real(c_float), intent(inout), target :: keys(:)
    integer(c_int64_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f32_f32(keys, values, stat)
    real(c_float), intent(inout), target :: keys(:), values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f32_f64(keys, values, stat)
    real(c_float), intent(inout), target :: keys(:)
    real(c_double), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f64_i32(keys, values, stat)
    real(c_double), intent(inout), target :: keys(:)
    integer(c_int32_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f64_i64(keys, values, stat)
    real(c_double), intent(inout), target :: keys(:)
    integer(c_int64_t), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f64_f32(keys, values, stat)
    real(c_double), intent(inout), target :: keys(:)
    real(c_float), intent(inout), target :: values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine

  subroutine by_key_f64_f64(keys, values, stat)
    real(c_double), intent(inout), target :: keys(:), values(:)
    integer, intent(out), optional :: stat
    call report(sort_span(span_of(keys), span_of(values)), stat)
  end subroutine
end module
