/* Prints what a program can learn of itself. With "again", it then runs itself by a descriptor. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "../awkward/common.h"

extern char _start[];

static void print_file(const char* path) {
  FILE* file = fopen(path, "r");
  for (int c; (c = getc(file)) != EOF;)
    putchar(c ? c : '|');
  CHECK(fclose(file) == 0 && puts("") >= 0);
}

int main(int count, char** words, char** environment) {
  for (int i = 0; i < count; i++)
    printf("argument %s\n", words[i]);
  for (char** variable = environment; *variable; variable++)
    printf("variable %s\n", *variable);
  printf("%s %s\n", realpath("/proc/self/exe", NULL), (char*)getauxval(AT_EXECFN));
  struct stat status;
  CHECK(stat("/proc/self/exe", &status) == 0 && getauxval(AT_ENTRY) == (unsigned long)_start);
  printf("size %ld\n", (long)status.st_size);
  print_file("/proc/self/cmdline");
  DIR* folder = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(folder));)
    printf("descriptor %s\n", entry->d_name);
  closedir(folder);
  printf("ignored %d\n", signal(SIGBUS, SIG_IGN) == SIG_IGN);

  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
  printf("limit %lu\n", limit.rlim_cur);
  limit.rlim_cur = 1ul << 30;
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  void* volatile small = malloc(1ul << 28);
  void* volatile large = malloc(1ul << 31);
  CHECK(small && !large);

  if (count > 1 && strcmp(words[1], "again") == 0) {
    print_file("/proc/self/comm");
    fflush(stdout);
    char* next[] = {"second", NULL};
    char* variables[] = {"ONLY=this", NULL};
    CHECK(execve("/nonexistent", next, variables) == -1 && errno == ENOENT);
    CHECK(execve("/etc/passwd", next, variables) == -1 && errno == EACCES);
    fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), next, variables);
    return 1;
  }
}
