! duosort's operations on host arrays, for Fortran 2008. Compile this file with your program.
!
! The names and rules are those of duosort.h, with these differences:
!   - Key types are DUOSORT_KEY_U32 and so on, as Fortran cannot tell DUOSORT_U32 from duosort_u32.
!   - Contexts, plans and arrays are of type(c_ptr): pass c_loc of an array that is a target.
!   - So a plan cannot see an array's type: always set desc%key_type. The default is unsigned, and
!     sorts negative integers last. A default integer needs DUOSORT_KEY_I32.
!   - The one-line calls are one generic function, duosort_keys, which takes just the array.
!   - duosort_last_error and duosort_text give Fortran strings.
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
    enumerator :: DUOSORT_KEY_F32, DUOSORT_KEY_F64
    enumerator :: DUOSORT_ASCENDING = 0, DUOSORT_DESCENDING
    enumerator :: DUOSORT_FLOAT_NUMERIC = 0, DUOSORT_FLOAT_TOTAL
    enumerator :: DUOSORT_LAYOUT_LINEAR = 0, DUOSORT_LAYOUT_SLAB
    enumerator :: DUOSORT_KEEP_KEYS = 1, DUOSORT_ONE_BASED = 2
    enumerator :: DUOSORT_PREPARE_PERMUTATION = 4, DUOSORT_PREPARE_INVERSE = 8
    enumerator :: DUOSORT_PREPARE_SEGMENTS = 16, DUOSORT_PREPARE_TOP = 32
    enumerator :: DUOSORT_ABSENT_BOUND = 0, DUOSORT_ABSENT_FILL, DUOSORT_ABSENT_UNTOUCHED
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

  type, bind(c) :: duosort_desc
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: max_count = 0, value_size = 0, index_size = 0
    integer(c_int) :: key_type = 0, order = 0, float_order = 0, layout = 0
    integer(c_int) :: begin_bit = 0, end_bit = 0
    integer(c_int64_t) :: flags = 0
    integer(c_size_t) :: record_size = 0, key_offset = 0
  end type

  type, bind(c) :: duosort_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, padded_count = 0
    type(c_ptr) :: keys = c_null_ptr, keys_out = c_null_ptr
    type(c_ptr) :: values = c_null_ptr, values_out = c_null_ptr
    type(c_ptr) :: permutation = c_null_ptr, inverse = c_null_ptr
    integer(c_size_t) :: segment_count = 0
    type(c_ptr) :: segment_offsets = c_null_ptr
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

  type, bind(c) :: duosort_scan_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, element_size = 0
    integer(c_int) :: kind = 0
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr, total = c_null_ptr
  end type

  type, bind(c) :: duosort_reorder_arrays
    integer(c_size_t) :: struct_size = 0
    integer(c_size_t) :: count = 0, range = 0, element_size = 0
    type(c_ptr) :: indices = c_null_ptr, input = c_null_ptr, output = c_null_ptr
  end type

  type, bind(c) :: duosort_run
    integer(c_size_t) :: struct_size = 0
    integer(c_int) :: backend = 0, threads = 0
    type(c_ptr) :: device = c_null_ptr, reason = c_null_ptr
    integer(c_size_t) :: pieces = 0
    real(c_double) :: seconds = 0
  end type

  ! Start every structure from its constant.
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
  type(duosort_scan_arrays), parameter :: DUOSORT_SCAN_ARRAYS_INIT = &
    duosort_scan_arrays(c_sizeof(duosort_scan_arrays()))
  type(duosort_reorder_arrays), parameter :: DUOSORT_REORDER_ARRAYS_INIT = &
    duosort_reorder_arrays(c_sizeof(duosort_reorder_arrays()))
  type(duosort_run), parameter :: DUOSORT_RUN_INIT = &
    duosort_run(c_sizeof(duosort_run()))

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

    integer(c_int) function duosort_last_run(run) bind(c)
      import
      type(duosort_run), intent(inout) :: run
    end function
  end interface

  interface duosort_keys
    module procedure sort_i32, sort_i64, sort_f32, sort_f64
  end interface
  private :: sort_i32, sort_i64, sort_f32, sort_f64

contains

  integer(c_int) function sort_i32(keys)
    integer(c_int32_t), intent(inout), contiguous :: keys(:)
    interface
      integer(c_int) function duosort_i32(keys, count) bind(c)
        import
        integer(c_int32_t), intent(inout) :: keys(*)
        integer(c_size_t), value :: count
      end function
    end interface
    sort_i32 = duosort_i32(keys, size(keys, kind=c_size_t))
  end function

  integer(c_int) function sort_i64(keys)
    integer(c_int64_t), intent(inout), contiguous :: keys(:)
    interface
      integer(c_int) function duosort_i64(keys, count) bind(c)
        import
        integer(c_int64_t), intent(inout) :: keys(*)
        integer(c_size_t), value :: count
      end function
    end interface
    sort_i64 = duosort_i64(keys, size(keys, kind=c_size_t))
  end function

  integer(c_int) function sort_f32(keys)
    real(c_float), intent(inout), contiguous :: keys(:)
    interface
      integer(c_int) function duosort_f32(keys, count) bind(c)
        import
        real(c_float), intent(inout) :: keys(*)
        integer(c_size_t), value :: count
      end function
    end interface
    sort_f32 = duosort_f32(keys, size(keys, kind=c_size_t))
  end function

  integer(c_int) function sort_f64(keys)
    real(c_double), intent(inout), contiguous :: keys(:)
    interface
      integer(c_int) function duosort_f64(keys, count) bind(c)
        import
        real(c_double), intent(inout) :: keys(*)
        integer(c_size_t), value :: count
      end function
    end interface
    sort_f64 = duosort_f64(keys, size(keys, kind=c_size_t))
  end function

  ! For the strings in a duosort_run.
  function duosort_text(string) result(text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(string, letters, [strlen(string)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

  function duosort_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function last_error() bind(c, name="duosort_last_error")
        import
      end function
    end interface
    text = duosort_text(last_error())
  end function
end module
