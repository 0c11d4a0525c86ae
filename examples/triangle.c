/* Reads three side lengths and names the triangle that they make. */
#include <stdio.h>

static const char *classify(long a, long b, long c) {
    if (a <= 0 || b <= 0 || c <= 0)
        return "not a length";
    if (a + b <= c || b + c <= a || a + c <= b)
        return "not a triangle";
    if (a == b && b == c)
        return "equilateral";
    if (a == b || b == c || a == c)
        return "isosceles";
    if (a * a + b * b == c * c)
        return "right-angled";
    return "scalene";
}

int main(void) {
    int a, b, c;
    if (scanf("%d %d %d", &a, &b, &c) != 3) {
        puts("expected three whole numbers");
        return 2;
    }
    puts(classify(a, b, c));
    return 0;
}
