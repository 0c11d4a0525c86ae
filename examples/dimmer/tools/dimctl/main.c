#include <stdio.h>

#include "tools.h"

int main(void) {
    int notch;
    if (scanf("%d", &notch) != 1 || level_of(notch) < 0) {
        printf("dimctl %s: give a notch\n", version());
        return 2;
    }
    printf("%d%%\n", percent_of(level_of(notch)));
    return 0;
}
