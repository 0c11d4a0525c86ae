/* Classifies a triangle by its sides and by its largest angle. */
#include <stdio.h>

#define LONGEST 10000

static const char *by_sides(int a, int b, int c) {
    if (a == b && b == c)
        return "equilateral";
    if (a == b || b == c || a == c)
        return "isosceles";
    return "scalene";
}

static const char *by_angle(int a, int b, int c) {
    int aa = a * a, bb = b * b, cc = c * c;
    if (aa + bb == cc || bb + cc == aa || aa + cc == bb)
        return "right";
    if (aa + bb < cc || bb + cc < aa || aa + cc < bb)
        return "obtuse";
    return "acute";
}

int main(void) {
    int a, b, c;
    if (scanf("%d %d %d", &a, &b, &c) != 3) {
        puts("expected three whole numbers");
        return 2;
    }
    if (a < 1 || b < 1 || c < 1 || a > LONGEST || b > LONGEST || c > LONGEST) {
        puts("a side is out of range");
        return 1;
    }
    if (a + b <= c || b + c <= a || a + c <= b)
        puts("not a triangle");
    else
        printf("%s, %s\n", by_sides(a, b, c), by_angle(a, b, c));
    return 0;
}
