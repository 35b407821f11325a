/* The vector types of the EP sweep, and the little that Cython cannot say about them.
 *
 * A vector has 32 bytes whatever the CPU (compilers split it for SSE2 and NEON), so sums across
 * its lanes run in one order and every CPU rounds alike.
 */
#ifndef LMTL_LANES_H
#define LMTL_LANES_H

#if defined(__GNUC__) && !defined(__clang__)
/* GCC turns the loop below into one instruction, unless it unrolls the loop first. */
#define LMTL_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define LMTL_KEEP_LOOP
#endif

#if defined(__GNUC__) || defined(__clang__)
#define LMTL_VECTOR __attribute__((vector_size(32), aligned(4), may_alias))
#define at_least(vector, least) ({ \
    __typeof__(vector) old_ = (vector), new_ = {0}; \
    __typeof__(old_[0]) least_ = (least); \
    LMTL_KEEP_LOOP \
    for (unsigned i_ = 0; i_ < sizeof old_ / sizeof least_; i_++) \
        new_[i_] = old_[i_] > least_ ? old_[i_] : least_; \
    new_; })
/* Without the empty asm, GCC drops a function that only prefetches. */
#define prefetch(address) ({ __builtin_prefetch(address, 1); __asm__ volatile(""); })
#else
#define LMTL_VECTOR /* one lane */
#define at_least(vector, least) ((vector) > (least) ? (vector) : (least))
#define prefetch(address)
#endif

typedef float Floats LMTL_VECTOR;
typedef double Doubles LMTL_VECTOR;

/* A function that returns `dispatched` has its calls inlined. On x86-64 Linux it is compiled
 * twice, and the loader picks for the CPU. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define dispatched __attribute__((flatten, target_clones("avx2", "default"))) void
#elif defined(__GNUC__) || defined(__clang__)
#define dispatched __attribute__((flatten)) void
#else
#define dispatched void
#endif

#endif
