! Thread 1 has more to do, and prints how long thread 0 waits for it.
module solver
  use omp_lib
contains
  subroutine relax(seconds)
    real(8) :: seconds, finish
    finish = omp_get_wtime() + seconds
    do while (omp_get_wtime() < finish)
    end do
  end subroutine

  subroutine sweep(waited)
    real(8) :: waited, arrived(0:1)
    integer(omp_lock_kind) :: lock
    call omp_init_lock(lock)
    !$omp parallel num_threads(2)  ! sweep
    call omp_set_lock(lock)
    call omp_unset_lock(lock)
    call relax(0.02d0 + 0.3d0 * omp_get_thread_num())
    arrived(omp_get_thread_num()) = omp_get_wtime()
    !$omp end parallel
    waited = sum(omp_get_wtime() - arrived)
  end subroutine
end module

program uneven
  use solver
  real(8) :: waited
  call sweep(waited)
  print *, waited
  !$omp parallel num_threads(2)  ! program
  call relax(0.02d0)
  !$omp end parallel
end program
