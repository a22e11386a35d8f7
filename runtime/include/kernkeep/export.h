#pragma once

/* Marks the names that the shared library exports. All others are hidden. */
#define KERNKEEP_API __attribute__((visibility("default")))
