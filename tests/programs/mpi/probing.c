// Asks in each usual way whether MPI is there, before and after loading the library named.
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int*, char***) __attribute__((weak));

static void ask(void* library) {
  printf("%d %d %d\n", MPI_Init != NULL, dlsym(library, "MPI_Init") != NULL,
         dlsym(library, "PMPI_Send") != NULL);
}

int main(int count, char** arguments) {
  ask(RTLD_DEFAULT);
  if (count == 1)
    return 0;
  dlclose(dlopen(arguments[1], RTLD_NOW));
  void* library = dlopen(arguments[1], RTLD_NOW);
  ask(RTLD_DEFAULT);
  ask(library);
  int (*initialize)(int*, char***) = dlsym(library, "MPI_Init");
  int (*finalize)(void) = dlsym(library, "MPI_Finalize");
  return initialize(NULL, NULL) || finalize();
}
