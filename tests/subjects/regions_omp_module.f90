module solver
  implicit none
  interface
    module subroutine smooth(cells)
      integer :: cells(:)
    end subroutine
  end interface
contains
  subroutine step(cells)
    integer :: cells(:), i
    !$omp parallel do
    do i = 1, size(cells)
      cells(i) = i
    end do
  end subroutine
end module

submodule (solver) details
contains
  module subroutine smooth(cells)
    integer :: cells(:)
    call halve(cells)
  end subroutine

  subroutine halve(cells)
    integer :: cells(:), i
    !$omp parallel do
    do i = 1, size(cells)
      cells(i) = cells(i) / 2
    end do
  end subroutine
end submodule

program main
  use solver
  integer :: cells(100)
  call step(cells)
  call smooth(cells)
  if (sum(cells) /= 2500) error stop
end program
