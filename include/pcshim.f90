! pcshim.f90: pcshim.h for Fortran 2008. Compile it with the program; there is nothing to link.
!
! Without the shim every call does nothing. status gets 0 or -errno. Trailing blanks are no part of
! a region's name.
module pcshim
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: pcshim_count, pcshim_active, pcshim_region_begin, pcshim_region_end
  public :: pcshim_pause, pcshim_resume, pcshim_read, pcshim_reset

  ! running_ns 0 means not measured.
  type :: pcshim_count
    character(len=160) :: event = ''
    integer(c_int64_t) :: value = 0, enabled_ns = 0, running_ns = 0
  end type

  type, bind(c) :: c_count
    type(c_ptr) :: event
    integer(c_int64_t) :: value, enabled_ns, running_ns
  end type

  ! PCSHIM_API_KEY_ and the order of struct pcshim_api_.
  integer(c_int), parameter :: api_key = int(z'70637331', c_int)
  enum, bind(c)
    enumerator :: at_begin = 1, at_end, at_pause, at_resume, at_read, at_reset
  end enum

  ! The table's address, or 0 without the shim, or 1 before the first call.
  integer(c_intptr_t), volatile, save :: table = 1

  interface
    integer(c_size_t) function confstr(key, buffer, size) bind(c)
      import
      integer(c_int), value :: key
      integer(c_intptr_t), intent(inout) :: buffer
      integer(c_size_t), value :: size
    end function
  end interface

  abstract interface
    integer(c_int) function plain_call() bind(c)
      import
    end function

    integer(c_int) function named_call(name) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function read_call(counts, max) bind(c)
      import
      type(c_count), intent(out) :: counts(*)
      integer(c_int), value :: max
    end function
  end interface

contains

  ! All are recursive, so that threads share no local variable.
  recursive logical function pcshim_active()
    integer(c_intptr_t) :: found
    if (table == 1) then
      found = 0
      if (confstr(api_key, found, c_sizeof(found)) /= c_sizeof(found)) found = 0
      table = found
    end if
    pcshim_active = table /= 0
  end function

  recursive type(c_funptr) function entry_at(place)
    integer(c_int), intent(in) :: place
    type(c_funptr), pointer :: entries(:)
    call c_f_pointer(transfer(table, c_null_ptr), entries, [at_reset])
    entry_at = entries(place)
  end function

  recursive subroutine call_shim(place, status, name)
    integer(c_int), intent(in) :: place
    integer, intent(out), optional :: status
    character(len=*), intent(in), optional :: name
    procedure(plain_call), pointer :: plain
    procedure(named_call), pointer :: named
    character(len=257, kind=c_char) :: copy  ! one byte too long for the shim, and a NUL
    integer :: length, result
    result = 0
    if (.not. pcshim_active()) then
      continue
    else if (present(name)) then
      length = min(len_trim(name), len(copy) - 1)
      copy(:length) = name(:length)
      copy(length + 1:length + 1) = c_null_char
      call c_f_procpointer(entry_at(place), named)
      result = named(copy)
    else
      call c_f_procpointer(entry_at(place), plain)
      result = plain()
    end if
    if (present(status)) status = result
  end subroutine

  recursive subroutine pcshim_region_begin(name, status)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: status
    call call_shim(at_begin, status, name)
  end subroutine

  recursive subroutine pcshim_region_end(name, status)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: status
    call call_shim(at_end, status, name)
  end subroutine

  recursive subroutine pcshim_pause(status)
    integer, intent(out), optional :: status
    call call_shim(at_pause, status)
  end subroutine

  recursive subroutine pcshim_resume(status)
    integer, intent(out), optional :: status
    call call_shim(at_resume, status)
  end subroutine

  recursive subroutine pcshim_reset(status)
    integer, intent(out), optional :: status
    call call_shim(at_reset, status)
  end subroutine

  ! filled gets how many of counts hold the calling thread's events, or -errno.
  recursive subroutine pcshim_read(counts, filled)
    type(pcshim_count), intent(out) :: counts(:)
    integer, intent(out) :: filled
    procedure(read_call), pointer :: read_counts
    type(c_count) :: raw(size(counts))
    character(kind=c_char), pointer :: event(:)
    integer :: i, at
    filled = 0
    if (.not. pcshim_active()) return
    call c_f_procpointer(entry_at(at_read), read_counts)
    filled = read_counts(raw, int(size(raw), c_int))
    do i = 1, filled
      counts(i) = pcshim_count('', raw(i)%value, raw(i)%enabled_ns, raw(i)%running_ns)
      call c_f_pointer(raw(i)%event, event, [len(counts%event)])
      do at = 1, size(event)
        if (event(at) == c_null_char) exit
        counts(i)%event(at:at) = event(at)
      end do
    end do
  end subroutine
end module
