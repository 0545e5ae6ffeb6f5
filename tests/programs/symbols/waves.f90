module waves
contains
  subroutine advance(x)
    real, volatile :: x
    call damp(x)
  contains
    subroutine damp(y)
      real, volatile :: y
      y = y * 0.5
    end subroutine
  end subroutine
end module

subroutine plain(x)
  real :: x
  x = x + 1
end subroutine

program tide
  use waves
  real :: x = 1
  call advance(x)
  call plain(x)
  print *, x
end program
