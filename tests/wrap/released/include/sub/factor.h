#define FACTOR 98.0
