#include <stdio.h>

#include "climate.h"

int main(void) {
  const double readings[3][2] = {{1, 10}, {2, 20}, {6, 60}};
  double normals[2];
  if (climate_normals(&readings[0][0], 3, 2, normals) != 0) return 1;
  printf("normals %g %g\n", normals[0], normals[1]);
  return 0;
}
