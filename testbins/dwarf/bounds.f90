! Arrays count from 1 unless they say otherwise, and an allocatable one is a descriptor.
subroutine fill()
  type grid
    integer(4) :: plain(3), shifted(-2:2), square(2, 2)
    character(len=8) :: label
    real(8), allocatable :: samples(:)
  end type
  type(grid), save :: kept
  kept%plain = 0
end subroutine
