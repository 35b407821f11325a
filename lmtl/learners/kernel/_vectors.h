/* The inner loops of the kernel learners. Each sums in a fixed order, so every CPU agrees. */
#include <stddef.h>
#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define VECTOR_LOOP __attribute__((target_clones("avx2", "default"), unused)) static
#else
#define VECTOR_LOOP static inline
#endif

#define CACHE_LINE 64

#ifdef __GNUC__
#define PREFETCH __builtin_prefetch
#else
#define PREFETCH(address)
#endif

VECTOR_LOOP double dot(const double *a, const double *b, ptrdiff_t n)
{
    double lanes[8] = {0}, rest = 0;
    ptrdiff_t i = 0;
    for (; i + 8 <= n; i += 8)
        for (int k = 0; k < 8; k++) lanes[k] += a[i + k] * b[i + k];
    for (; i < n; i++) rest += a[i] * b[i];
    for (int k = 0; k < 4; k++) lanes[k] += lanes[k + 4];
    return rest + ((lanes[0] + lanes[2]) + (lanes[1] + lanes[3]));
}

/* out += weight * x */
VECTOR_LOOP void add_scaled(double *out, double weight, const double *x, ptrdiff_t n)
{
    for (ptrdiff_t i = 0; i < n; i++) out[i] += weight * x[i];
}

/* A constant WIDTH keeps the sums in registers. The prefetch also keeps GCC from vectorising
 * across lines, which is several times slower than along them. */
#define COMBINE_BLOCK(WIDTH)                                                               \
    case WIDTH: {                                                                          \
        double sums[WIDTH] = {0};                                                          \
        for (ptrdiff_t j = 0; j < n; j++) {                                                \
            const double *line = cells + line_of[indices[j]] * stride + done;              \
            const double value = values[j];                                                \
            PREFETCH(values + n + j); /* the next row of a CSR matrix */                   \
            PREFETCH(indices + n + j);                                                     \
            for (int k = 0; k < WIDTH; k++) sums[k] += value * line[k];                    \
        }                                                                                  \
        for (int k = 0; k < WIDTH; k++) out[done + k] = scale * sums[k];                   \
    } break;

/* out = scale * (the sum of values[j] * line line_of[indices[j]]). width is a multiple of 4. */
VECTOR_LOOP void combine(double *out, ptrdiff_t width, const double *cells, ptrdiff_t stride,
                         const int *line_of, const int *indices, const double *values,
                         ptrdiff_t n, double scale)
{
    for (ptrdiff_t done = 0; done < width; done += 32) {
        switch (width - done < 32 ? width - done : 32) {
            COMBINE_BLOCK(4) COMBINE_BLOCK(8) COMBINE_BLOCK(12) COMBINE_BLOCK(16)
            COMBINE_BLOCK(20) COMBINE_BLOCK(24) COMBINE_BLOCK(28) COMBINE_BLOCK(32)
        }
    }
}
