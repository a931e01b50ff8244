/* What emitted C uses. Include this first: it sets contraction for the whole file. */
#ifndef GPUC_CPU_H
#define GPUC_CPU_H

#if defined(GPUC_FAST_MATH) && defined(__clang__)
#pragma STDC FP_CONTRACT ON
#elif defined(GPUC_FAST_MATH)
#pragma GCC optimize("fp-contract=fast", "reciprocal-math")
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

/* A stage's functions all take the same parameters, whichever they need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include <stdalign.h>

#include "gpuc_cpu_batch.h"
#include "gpuc_cpu_memory.h"
#include "gpuc_cpu_scan.h"
#include "gpuc_cpu_shuffle.h"
#include "gpuc_cpu_sweeps.h"
#include "gpuc_math.h"
#include "gpuc_program.h"
#include "gpuc_scalar.h"

#define GPUC_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define GPUC_UNROLL GPUC_PRAGMA(GCC unroll 16)
#define GPUC_DO_NOT_UNROLL GPUC_PRAGMA(GCC unroll 1)
#ifdef _OPENMP
#define GPUC_OMP(...) GPUC_PRAGMA(omp __VA_ARGS__)
#else
#define GPUC_OMP(...)
#endif

/* A task's function takes the stage's arguments by value, so that no store can seem to change them.
 */
#define GPUC_TASK static __attribute__((noinline))

/* NOLINTBEGIN(bugprone-macro-parentheses): `task` and `lane` are names */

/* Even a parallel region of one thread allocates, and costs more than a small call. */
#define GPUC_EACH_TASK(task, count, threaded, order, call)                                         \
    do {                                                                                           \
        const int64_t gpuc_tasks = (count);                                                        \
        if (threaded) {                                                                            \
            GPUC_OMP(parallel for order)                                                           \
            for (int64_t task = 0; task < gpuc_tasks; task++)                                      \
                call;                                                                              \
        } else {                                                                                   \
            for (int64_t task = 0; task < gpuc_tasks; task++)                                      \
                call;                                                                              \
        }                                                                                          \
    } while (0)

#define GPUC_EACH_THREAD(threaded, call)                                                           \
    do {                                                                                           \
        if (threaded) {                                                                            \
            GPUC_OMP(parallel)                                                                     \
            call;                                                                                  \
        } else {                                                                                   \
            call;                                                                                  \
        }                                                                                          \
    } while (0)

#define GPUC_EACH_LANE(lane, count) GPUC_OMP(simd) for (int lane = 0; lane < (count); lane++)

/* The same for a long chain of dependent instructions, and at most GPUC_WIDEST_STRIP lanes. gcc
 * takes as many lanes at once as fill a vector with the narrowest type in the loop. So storing a
 * byte makes it interleave four vectors of floats, which hides their latency. */
#define GPUC_EACH_LANE_INTERLEAVED(lane, count)                                                    \
    for (uint8_t gpuc_marks[GPUC_WIDEST_STRIP], gpuc_once = !gpuc_keep(gpuc_marks); gpuc_once;     \
         gpuc_once = gpuc_keep(gpuc_marks))                                                        \
    GPUC_EACH_LANE(lane, count) if ((gpuc_marks[lane]++), true)
/* NOLINTEND(bugprone-macro-parentheses) */

/* gcc gathers lanes at a stride that it does not know, but gives up at a large one that it does. */
GPUC_INLINE int64_t gpuc_opaque(int64_t stride) {
    __asm__("" : "+r"(stride));
    return stride;
}

/* Returns 0. The compiler must take the bytes to be read. */
GPUC_INLINE uint8_t gpuc_keep(uint8_t *marks) {
    __asm__ volatile("" : "+m"(*(uint8_t(*)[GPUC_WIDEST_STRIP])marks));
    return 0;
}

GPUC_INLINE float gpuc_rsqrt_f32(float a) {
    return 1 / sqrtf(a);
}

GPUC_INLINE double gpuc_rsqrt_f64(double a) {
    return 1 / sqrt(a);
}

/* ---- Faults. The first claims the record; the thread carries on with a harmless value. ---- */

GPUC_INLINE bool gpuc_faulted(const gpuc_fault *fault) {
    return __atomic_load_n(&fault->site, __ATOMIC_RELAXED) != 0;
}

__attribute__((cold, noinline, unused)) static void gpuc_raise(gpuc_fault *fault, int32_t site,
                                                               int64_t first, int64_t second) {
    int32_t none = 0;
    if (gpuc_faulted(fault) || !__atomic_compare_exchange_n(&fault->site, &none, site, false,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    fault->values[0] = first;
    fault->values[1] = second;
}

#endif
