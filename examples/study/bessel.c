/* Reads n and x, and prints J_n(x), the Bessel function of the first kind. */
#include <math.h>
#include <stdio.h>

#define HIGHEST_ORDER 40
#define LARGEST_X 100.0
#define PANELS 128
#define PI 3.14159265358979323846

/* The sum over k of (-1)^k (x/2)^(2k+n) / (k! (k+n)!). Its terms cancel badly for a large x. */
static double by_series(int n, double x) {
    double half = x / 2, term = 1;
    for (int k = 1; k <= n; k++)
        term = term * half / k;
    double sum = term;
    for (int k = 1; fabs(term) > 1e-16 * fabs(sum); k++) {
        term = -term * half * half / (k * (k + n));
        sum = sum + term;
    }
    return sum;
}

/* The mean of cos(n t - x sin t) for t from 0 to pi, by the midpoint rule. */
static double by_integral(int n, double x) {
    double sum = 0;
    for (int panel = 0; panel < PANELS; panel++) {
        double t = (panel + 0.5) * PI / PANELS;
        sum = sum + cos(n * t - x * sin(t));
    }
    return sum / PANELS;
}

int main(void) {
    int n;
    double x, sign = 1;
    if (scanf("%d %lf", &n, &x) != 2) {
        puts("expected an order and an argument");
        return 2;
    }
    if (n < -HIGHEST_ORDER || n > HIGHEST_ORDER || !(fabs(x) <= LARGEST_X)) {
        puts("out of range");
        return 1;
    }
    /* J_-n is (-1)^n J_n. */
    if (n < 0) {
        n = -n;
        if (n % 2 == 1)
            sign = -1;
    }
    if (fabs(x) < 8 || fabs(x) < n)
        printf("%.12g\n", sign * by_series(n, x));
    else
        printf("%.12g\n", sign * by_integral(n, x));
    return 0;
}
