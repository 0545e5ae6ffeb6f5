// Compiled under two file names, to give two private functions of one name.
static int helper(int value) { return value * 3; }

__attribute__((weak)) int (*entry(void))(int) { return helper; }
