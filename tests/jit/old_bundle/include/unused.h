#define UNUSED 0
