! Relaxes rows of a plate with OpenMP. By default each row is relaxed inside a critical section;
! "serial" adds a long calibration outside the region, and "fix" has neither fault.
! usage: heat [fix | serial]
module solver
  implicit none
  integer, parameter :: rows = 4000
contains
  function relax(row, rounds) result(heat)
    integer, intent(in) :: row, rounds
    real(8) :: heat
    integer :: i
    heat = row
    do i = 1, rounds
      heat = sqrt(heat + i)
    end do
  end function

  subroutine calibrate(total)
    real(8), intent(inout) :: total
    integer :: i
    do i = 1, 25000000
      total = sqrt(total + i)
    end do
  end subroutine

  subroutine step(is_guarded, total)
    logical, intent(in) :: is_guarded
    real(8), intent(inout) :: total
    integer :: row
    if (is_guarded) then
      !$omp parallel do
      do row = 1, rows
        !$omp critical (plate)
        total = total + relax(row, 8000)
        !$omp end critical (plate)
      end do
    else
      !$omp parallel do reduction(+:total)
      do row = 1, rows
        total = total + relax(row, 8000)
      end do
    end if
  end subroutine
end module

program plate
  use solver
  implicit none
  character(16) :: mode
  real(8) :: total
  total = 0
  call get_command_argument(1, mode)
  call step(mode == '', total)
  if (mode == 'serial') call calibrate(total)
  print *, total
end program
