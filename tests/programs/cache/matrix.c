// Sums a matrix that is larger than the first-level cache, by rows and then by columns.
#include <stdio.h>

enum { size = 512 };
static _Alignas(64) double matrix[size][size];

__attribute__((noipa)) static void fill(void) {
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++)
      matrix[row][column] = row ^ column;
}

__attribute__((noipa)) static double by_rows(void) {
  double sum = 0;
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++)
      sum += matrix[row][column];  // rows
  return sum;
}

__attribute__((noipa)) static double by_columns(void) {
  double sum = 0;
  for (int column = 0; column < size; column++)
    for (int row = 0; row < size; row++)
      sum += matrix[row][column];  // columns
  return sum;
}

__attribute__((noipa)) static double both(void) {
  double first = by_rows();
  return first + by_columns();
}

int main(void) {
  fill();
  printf("%.0f\n", both());
}
