/* Reads l, m and x, and prints P_l^m(x), the associated Legendre polynomial. */
#include <math.h>
#include <stdio.h>

#define HIGHEST_DEGREE 30

/* P_m^m is (-1)^m (2m - 1)!! (1 - x^2)^(m/2), and (k - m + 1) P_k+1 is (2k + 1) x P_k - (k + m) P_k-1. */
static double legendre(int l, int m, double x) {
    double sine = sqrt(1 - x * x), current = 1, previous = 0;
    for (int k = 0; k < m; k++)
        current = -current * (2 * k + 1) * sine;
    for (int k = m; k < l; k++) {
        double next = ((2 * k + 1) * x * current - (k + m) * previous) / (k - m + 1);
        previous = current;
        current = next;
    }
    return current;
}

int main(void) {
    int l, m;
    double x;
    if (scanf("%d %d %lf", &l, &m, &x) != 3) {
        puts("expected a degree, an order and an argument");
        return 2;
    }
    if (l < 0 || l > HIGHEST_DEGREE) {
        puts("the degree is out of range");
        return 1;
    }
    if (m < 0 || m > l) {
        puts("the order is out of range");
        return 1;
    }
    if (!(x >= -1 && x <= 1)) {
        puts("the argument is out of range");
        return 1;
    }
    printf("%.12g\n", legendre(l, m, x));
    return 0;
}
