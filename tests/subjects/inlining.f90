! A module's function, inlined in its subroutine.
module rings
  implicit none
  private
  public turn
contains
  real function innermost(x)
    real, intent(in) :: x
    innermost = sqrt(x * x + 1.0)
  end function

  subroutine turn(times, total)
    integer, intent(in) :: times
    real, intent(inout) :: total
    integer :: i
    do i = 1, times
      total = innermost(total)
    end do
  end subroutine
end module

program inlining
  use rings
  real :: total = 0
  call turn(command_argument_count(), total)
  print *, total
end program
