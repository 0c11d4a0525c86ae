/* Prints the median of three numbers. */
#include <stdio.h>

static int middle(int a, int b, int c) {
    if ((a <= b && b <= c) || (c <= b && b <= a))
        return b;
    if ((b <= a && a <= c) || (c <= a && a <= b))
        return a;
    return c;
}

int main(void) {
    int a, b, c;
    if (scanf("%d %d %d", &a, &b, &c) != 3) {
        puts("expected three whole numbers");
        return 2;
    }
    printf("%d\n", middle(a, b, c));
    return 0;
}
