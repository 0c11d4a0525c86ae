#define main covhound_own_main
#include "driver.c"
