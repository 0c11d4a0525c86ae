/* The driver in a worker, which has a `main` of its own. ../worker/library.c is its platform. */
#define main covhound_own_main
#include "driver.c"
