// Compiled twice under different names, to give two private functions of one name.
__attribute__((noipa)) static int helper(int value) { return value * FACTOR; }

int ENTRY(int value) { return helper(value) + 1; }
