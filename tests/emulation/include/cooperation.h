// CUDA's barriers, fences, warp functions and atomics.
#pragma once

#define __activemask __machine::emulated_active_lanes

inline void __syncthreads() { __machine::emulated_barrier(0); }
inline int __syncthreads_count(int vote) { return __machine::emulated_barrier(vote).in_favour; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __threadfence_block() { __machine::emulated_yield(); }
inline void __threadfence() { __machine::emulated_yield(); }
inline void __threadfence_system() { __machine::emulated_yield(); }
inline void __nanosleep(unsigned int) { __machine::emulated_yield(); }

inline void __syncwarp(unsigned int mask = ~0u) { emulated_meet(__machine::SYNC, mask, 0); }

namespace __machine {

template <class T> Word word_of(T x)
{
    Word word = 0;
    memcpy(&word, &x, sizeof x);
    return word;
}

inline unsigned int lanes_with(const Meeting &met, Word value)
{
    unsigned int lanes = 0;
    for (int lane = 0; lane < 32; lane++) lanes |= (unsigned int)(met.values[lane] == value) << lane;
    return lanes & met.lanes;
}

// `source` counts from the start of the lane's own part of the warp. Outside it, `x` stays.
template <class T> T shuffle(unsigned int mask, T x, int source, int width)
{
    const Meeting &met = emulated_meet(SHUFFLE, mask, word_of(x));
    source += emulated_lane() & -width;
    if (source >= 0 && source / width == (int)emulated_lane() / width) memcpy(&x, met.values + source, sizeof x);
    return x;
}

inline int place(int width) { return emulated_lane() % width; }

}  // namespace __machine

inline unsigned int __ballot_sync(unsigned int mask, int vote)
{
    return lanes_with(emulated_meet(__machine::VOTE, mask, vote != 0), 1);
}
inline int __any_sync(unsigned int mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned int mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

#if __CUDA_ARCH__ >= 700
template <class T> unsigned int __match_any_sync(unsigned int mask, T x)
{
    return lanes_with(emulated_meet(__machine::MATCH, mask, __machine::word_of(x)), __machine::word_of(x));
}
#endif

#define __SHUFFLE(T, name, Lane, source) \
    inline T name(unsigned int mask, T x, Lane lane, int width = 32) { return __machine::shuffle(mask, x, source, width); }
#define __SHUFFLES(T) \
    __SHUFFLE(T, __shfl_sync, int, lane & (width - 1)) \
    __SHUFFLE(T, __shfl_up_sync, unsigned int, __machine::place(width) - (lane & 31)) \
    __SHUFFLE(T, __shfl_down_sync, unsigned int, __machine::place(width) + (lane & 31)) \
    __SHUFFLE(T, __shfl_xor_sync, int, __machine::place(width) ^ (lane & 31))
__SHUFFLES(int) __SHUFFLES(unsigned int) __SHUFFLES(long) __SHUFFLES(unsigned long)
__SHUFFLES(long long) __SHUFFLES(unsigned long long) __SHUFFLES(float) __SHUFFLES(double)

#if __CUDA_ARCH__ >= 800
#define __REDUCE(T, name, combined) \
    inline T __reduce_##name##_sync(unsigned int mask, T a) \
    { \
        const __machine::Meeting &met = emulated_meet(__machine::REDUCE, mask, a); \
        for (unsigned int rest = met.lanes & ~(1u << __machine::emulated_lane()); rest; rest &= rest - 1) { \
            T b = met.values[__ffs(rest) - 1]; \
            a = combined; \
        } \
        return a; \
    }
#define __REDUCE_NUMBERS(T) __REDUCE(T, add, (unsigned int)a + b) __REDUCE(T, min, min(a, b)) __REDUCE(T, max, max(a, b))
__REDUCE_NUMBERS(int) __REDUCE_NUMBERS(unsigned int)
__REDUCE(unsigned int, and, a & b) __REDUCE(unsigned int, or, a | b) __REDUCE(unsigned int, xor, a ^ b)
#endif

// Other threads run before an atomic, and never during one.
#define __ATOMIC(T, name, result, ...) \
    inline T name(T *p, __VA_ARGS__) \
    { \
        __machine::emulated_atomic(p, sizeof(T)); \
        T old = *p; \
        *p = result; \
        return old; \
    }
#define __EXTENDED_ATOMICS(T) \
    __ATOMIC(T, atomicMin, min(old, v), T v) __ATOMIC(T, atomicMax, max(old, v), T v) \
    __ATOMIC(T, atomicAnd, old & v, T v) __ATOMIC(T, atomicOr, old | v, T v) __ATOMIC(T, atomicXor, old ^ v, T v)
#define __ATOMICS(T) \
    __EXTENDED_ATOMICS(T) __ATOMIC(T, atomicAdd, (unsigned long long)old + v, T v) \
    __ATOMIC(T, atomicExch, v, T v) __ATOMIC(T, atomicCAS, old == expected ? v : old, T expected, T v)
__ATOMICS(int) __ATOMICS(unsigned int) __ATOMICS(unsigned long long) __EXTENDED_ATOMICS(long long)
__ATOMIC(int, atomicSub, (unsigned int)old - v, int v)
__ATOMIC(unsigned int, atomicSub, old - v, unsigned int v)
__ATOMIC(unsigned int, atomicInc, old >= bound ? 0 : old + 1, unsigned int bound)
__ATOMIC(unsigned int, atomicDec, old == 0 || old > bound ? bound : old - 1, unsigned int bound)
__ATOMIC(unsigned short, atomicCAS, old == expected ? v : old, unsigned short expected, unsigned short v)
__ATOMIC(float, atomicExch, v, float v)
__ATOMIC(double, atomicAdd, old + v, double v)

inline float __flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
__ATOMIC(float, atomicAdd, __flushed(__flushed(old) + __flushed(v)), float v)

// There is no other device, and the host waits.
#define atomicAdd_system atomicAdd
#define atomicAnd_system atomicAnd
#define atomicCAS_system atomicCAS
#define atomicExch_system atomicExch
#define atomicMax_system atomicMax
#define atomicMin_system atomicMin
#define atomicOr_system atomicOr
#define atomicXor_system atomicXor
