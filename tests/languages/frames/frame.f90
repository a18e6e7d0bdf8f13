! The variables that the manual's Fortran statements may use without declaring them.
module variables
  implicit none

  type :: particle
    real :: x = 0, y = 0, z = 0
  end type

  real, target :: keys(6) = [2.5, -1.0, 0.25, 2.5, 9.0, -7.0]
  real, target :: depths(6) = [0.5, 9.0, 0.25, 4.0, 9.0, 1.0]
  integer, target :: cells(6) = [7, 2, 7, 0, 2, 5], order(6) = 0
  double precision, target :: masses(6) = [1, 2, 3, 4, 5, 6]
  real, target :: positions(3, 6) = 0
  type(particle), target :: particles(6)
end module

program frame
  use duosort
  use variables
  implicit none
  ! The page's statements go here.
  if (len(duosort_last_error()) > 0) then
    print "(a)", duosort_last_error()
    error stop
  end if
end program
