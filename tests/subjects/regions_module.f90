program regions_module
  use pcshim
  implicit none
  type(pcshim_count) :: counts(4)
  character(len=20) :: padded = 'inner'
  integer :: i, status, filled
  call pcshim_pause()
  call pcshim_resume()
  call pcshim_reset()
  call pcshim_region_begin('outer')
  do i = 1, 3
    call pcshim_region_begin(padded)
    call pcshim_region_end('inner')
  end do
  call pcshim_region_end('outer')
  call pcshim_region_begin(repeat('x', 1000), status)
  call pcshim_read(counts, filled)
  print '(i0, 1x, i0, 1x, a, 1x, l1)', status, filled, trim(counts(1)%event), counts(1)%value > 0
end program
