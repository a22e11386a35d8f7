#define USED 5
