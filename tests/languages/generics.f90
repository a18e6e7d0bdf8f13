! The one-line calls, for every type, against an insertion sort. With an argument, it makes a
! mistake and passes no `stat`.
program generics
  use duosort
  implicit none

  integer, parameter :: n = 3000
  integer :: numbers(n), expected(n), i
  integer(c_int8_t) :: i8(n)
  integer(c_int16_t) :: i16(n)
  integer(c_int32_t) :: i32(n), narrow(n), i32_values(n)
  integer(c_int64_t) :: i64(n), wide(n), i64_values(n)
  real(c_float) :: f32(n), f32_values(n)
  real(c_double) :: f64(n), f64_values(n)

  ! Both signs, and many ties.
  numbers = [(mod(i * i * 31 + i * 7, 251) - 125, i=1, n)]
  expected = stable_order(numbers)
  call reset()
  if (command_argument_count() > 0) then
    call duosort_sort_by_key(i32(:3), f32(:2))
    stop
  end if
  call argsorts()
  call sorts()
  call sorts_by_key()
  call sections()
  call mistakes()

contains

  function stable_order(keys) result(order)
    integer, intent(in) :: keys(:)
    integer :: order(size(keys)), next, place
    do next = 1, size(keys)
      do place = next, 2, -1
        if (keys(order(place - 1)) <= keys(next)) exit
        order(place) = order(place - 1)
      end do
      order(place) = next
    end do
  end function

  subroutine reset()
    i8 = int(numbers, c_int8_t)
    i16 = int(numbers, c_int16_t)
    i32 = numbers
    i64 = numbers
    f32 = real(numbers)
    f64 = numbers
    i32_values = [(i, i=1, n)]
    i64_values = i32_values
    f32_values = real(i32_values)
    f64_values = i32_values
  end subroutine

  subroutine expect(what, got, wanted)
    character(*), intent(in) :: what
    integer, intent(in) :: got(:), wanted(:)
    if (all(got == wanted)) return
    print *, "wrong: ", what
    error stop
  end subroutine

  subroutine expect_orders(what)
    character(*), intent(in) :: what
    call expect("argsort of " // what, [narrow, int(wide)], [expected, expected])
    narrow = 0
    wide = 0
  end subroutine

  subroutine argsorts()
    call duosort_argsort(i8, narrow)
    call duosort_argsort(i8, wide)
    call expect_orders("i8")
    call duosort_argsort(i16, narrow)
    call duosort_argsort(i16, wide)
    call expect_orders("i16")
    call duosort_argsort(i32, narrow)
    call duosort_argsort(i32, wide)
    call expect_orders("i32")
    call duosort_argsort(i64, narrow)
    call duosort_argsort(i64, wide)
    call expect_orders("i64")
    call duosort_argsort(f32, narrow)
    call duosort_argsort(f32, wide)
    call expect_orders("f32")
    call duosort_argsort(f64, narrow)
    call duosort_argsort(f64, wide)
    call expect_orders("f64")
    call expect("the keys after argsort", i32, numbers)
  end subroutine

  subroutine sorts()
    call duosort_sort_array(i8)
    call expect("i8", int(i8), numbers(expected))
    call duosort_sort_array(i16)
    call expect("i16", int(i16), numbers(expected))
    call duosort_sort_array(i32)
    call expect("i32", int(i32), numbers(expected))
    call duosort_sort_array(i64)
    call expect("i64", int(i64), numbers(expected))
    call duosort_sort_array(f32)
    call expect("f32", int(f32), numbers(expected))
    call duosort_sort_array(f64)
    call expect("f64", int(f64), numbers(expected))
  end subroutine

  subroutine expect_moved(what, keys, values)
    character(*), intent(in) :: what
    integer, intent(in) :: keys(:), values(:)
    call expect(what, [keys, values], [numbers(expected), expected])
    call reset()
  end subroutine

  subroutine sorts_by_key()
    call reset()
    call duosort_sort_by_key(i32, i32_values)
    call expect_moved("i32 with i32", int(i32), int(i32_values))
    call duosort_sort_by_key(i32, i64_values)
    call expect_moved("i32 with i64", int(i32), int(i64_values))
    call duosort_sort_by_key(i32, f32_values)
    call expect_moved("i32 with f32", int(i32), int(f32_values))
    call duosort_sort_by_key(i32, f64_values)
    call expect_moved("i32 with f64", int(i32), int(f64_values))
    call duosort_sort_by_key(i64, i32_values)
    call expect_moved("i64 with i32", int(i64), int(i32_values))
    call duosort_sort_by_key(i64, i64_values)
    call expect_moved("i64 with i64", int(i64), int(i64_values))
    call duosort_sort_by_key(i64, f32_values)
    call expect_moved("i64 with f32", int(i64), int(f32_values))
    call duosort_sort_by_key(i64, f64_values)
    call expect_moved("i64 with f64", int(i64), int(f64_values))
    call duosort_sort_by_key(f32, i32_values)
    call expect_moved("f32 with i32", int(f32), int(i32_values))
    call duosort_sort_by_key(f32, i64_values)
    call expect_moved("f32 with i64", int(f32), int(i64_values))
    call duosort_sort_by_key(f32, f32_values)
    call expect_moved("f32 with f32", int(f32), int(f32_values))
    call duosort_sort_by_key(f32, f64_values)
    call expect_moved("f32 with f64", int(f32), int(f64_values))
    call duosort_sort_by_key(f64, i32_values)
    call expect_moved("f64 with i32", int(f64), int(i32_values))
    call duosort_sort_by_key(f64, i64_values)
    call expect_moved("f64 with i64", int(f64), int(i64_values))
    call duosort_sort_by_key(f64, f32_values)
    call expect_moved("f64 with f32", int(f64), int(f32_values))
    call duosort_sort_by_key(f64, f64_values)
    call expect_moved("f64 with f64", int(f64), int(f64_values))
  end subroutine

  subroutine sections()
    type :: particle
      real(c_double) :: mass
      integer :: cell, came_from
    end type
    type(particle) :: particles(n)
    integer :: grid(2, n), shifted(-5:n - 6)
    particles = [(particle(i, numbers(i), 0), i=1, n)]
    call duosort_argsort(particles%cell, particles%came_from)
    call expect("argsort of a component", particles%came_from, expected)
    call duosort_sort_by_key(particles%cell, particles%mass)
    call expect_moved("components", particles%cell, int(particles%mass))

    grid(1, :) = numbers
    grid(2, :) = numbers
    call duosort_sort_array(grid(2, n:1:-1))
    call expect("a row, backwards", [grid(1, :), grid(2, n:1:-1)], [numbers, numbers(expected)])

    grid(2, :) = [(i, i=1, n)]
    associate (keys => grid(1, :), values => grid(2, :), backwards => wide(n:1:-1))
      call duosort_argsort(keys, backwards)
      call expect("argsort of associate names", int(backwards), expected)
      call duosort_sort_by_key(keys, values)
      call expect_moved("associate names", grid(1, :), grid(2, :))
    end associate
    associate (backwards => i8(n:1:-1))
      call duosort_sort_array(backwards)
      call expect("an associate name, backwards", int(i8(n:1:-1)), numbers(expected))
    end associate
    call reset()

    shifted = numbers
    call duosort_argsort(shifted, narrow)
    call expect("another lower bound", narrow, expected)
    call duosort_argsort(2 * numbers, narrow)
    call expect("an expression", narrow, expected)

    call duosort_sort_array(f32(1:0))
    call duosort_argsort(f32(1:0), narrow(1:0))
    call duosort_sort_by_key(f32(1:0), i64(1:0))
  end subroutine

  subroutine mistakes()
    integer :: stat
    call duosort_sort_by_key(i32, f64_values(2:), stat)
    call expect_refused(stat, "values has 2999 elements, but keys has 3000")
    call duosort_argsort(i32(:5), wide, stat)
    call expect_refused(stat, "order has 3000 elements, but keys has 5")
    call duosort_sort_array(i32, stat)
    call expect("a success", [stat], [DUOSORT_OK])
  end subroutine

  subroutine expect_refused(stat, cause)
    integer, intent(in) :: stat
    character(*), intent(in) :: cause
    call expect(cause, [stat, index(duosort_last_error(), cause)], [DUOSORT_ERROR_INVALID, 1])
    call expect("the keys after a failure", i32, numbers)
  end subroutine
end program
