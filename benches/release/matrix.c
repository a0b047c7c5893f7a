// Multiplies square matrices that lie in arrays.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 600 };

static double *product(const double *a, const double *b) {
    double *c = malloc(SIDE * SIDE * sizeof *c);
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        double sum = 0;
        for (size_t k = 0; k < SIDE; k++) sum += a[i / SIDE * SIDE + k] * b[k * SIDE + i % SIDE];
        c[i] = sum;
    }
    return c;
}

int main(void) {
    double *a = malloc(SIDE * SIDE * sizeof *a), sum = 0;
    for (size_t i = 0; i < SIDE * SIDE; i++) a[i] = i % 7;
    double *cube = product(product(a, a), a);
    for (size_t i = 0; i < SIDE * SIDE; i++) sum += cube[i];
    printf("%.0f\n", sum);
}
