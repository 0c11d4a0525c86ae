/* Reads n and x, and prints E_n(x), the integral of exp(-x t) / t^n for t from 1 to infinity. */
#include <math.h>
#include <stdio.h>

#define HIGHEST_ORDER 50
#define LARGEST_X 500.0
#define EULER_GAMMA 0.57721566490153286
#define DEPTH 120

/* E_1(x) is -gamma - ln x - the sum of (-x)^k / (k k!), and k E_k+1(x) is exp(-x) - x E_k(x). */
static double by_series(int n, double x) {
    double value = -EULER_GAMMA - log(x), power = 1;
    for (int k = 1; fabs(power) > 1e-17; k++) {
        power = -power * x / k;
        value = value - power / k;
    }
    for (int k = 1; k < n; k++)
        value = (exp(-x) - x * value) / k;
    return value;
}

/* exp(-x) / (x + n / (1 + 1 / (x + (n + 1) / (1 + 2 / (x + ...))))), from the inside out. */
static double by_fraction(int n, double x) {
    double below = x;
    for (int k = DEPTH; k > 0; k--)
        below = x + (n + k - 1) / (1 + k / below);
    return exp(-x) / below;
}

int main(void) {
    int n;
    double x;
    if (scanf("%d %lf", &n, &x) != 2) {
        puts("expected an order and an argument");
        return 2;
    }
    if (n < 0 || n > HIGHEST_ORDER || !(x >= 0 && x <= LARGEST_X)) {
        puts("out of range");
        return 1;
    }
    if (x == 0 && n < 2)
        puts("infinite");
    else if (x == 0)
        printf("%.12g\n", 1.0 / (n - 1));
    else if (n == 0)
        printf("%.12g\n", exp(-x) / x);
    else if (x > 1)
        printf("%.12g\n", by_fraction(n, x));
    else
        printf("%.12g\n", by_series(n, x));
    return 0;
}
