// Keeps an out-of-line copy of what shapes.cpp only inlines.
#include "../symbols/shapes.h"

volatile double sink;

double (*geometry::weigh_pointer())(const double*, size_t) { return weigh; }
