/* The vector types of the EP sweep, and the little that Cython cannot say about them.
 *
 * A vector has 32 bytes whatever the CPU (compilers split it for SSE2 and NEON), so sums across
 * its lanes run in one order and every CPU rounds alike.
 */
#ifndef LMTL_LANES_H
#define LMTL_LANES_H

#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define LMTL_VECTOR __attribute__((vector_size(32), aligned(4), may_alias))
typedef uint64_t lane_bits LMTL_VECTOR;
#define LMTL_ABS(v) ((__typeof__(v))((lane_bits)(v) & ~(lane_bits)(-(__typeof__(v)){0})))
/* max(v, 0), exactly. GCC would compare a split vector one lane at a time. */
#define positive_part(v) (((v) + LMTL_ABS(v)) * 0.5f)
#define prefetch(address) __builtin_prefetch(address, 1)
#else
#define LMTL_VECTOR /* one lane */
#define positive_part(v) ((v) > 0 ? (v) : 0)
#define prefetch(address)
#endif

typedef float Floats LMTL_VECTOR;
typedef double Doubles LMTL_VECTOR;

/* A function that returns `dispatched` is compiled twice, and the loader picks for the CPU. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define dispatched __attribute__((target_clones("avx2", "default"))) void
#else
#define dispatched void
#endif

#endif
