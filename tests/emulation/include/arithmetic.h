// CUDA's arithmetic. Its math library is the host's, so this says nothing of a GPU's accuracy.
#pragma once

#ifdef __CUDACC_RTC__
#define __MATH(name, floats, doubles, arguments) \
    extern "C" float name##f floats noexcept; \
    extern "C" double name doubles noexcept; \
    inline float name floats { return name##f arguments; }
#define __UNARY(name) __MATH(name, (float x), (double), (x))
#define __BINARY(name) __MATH(name, (float x, float y), (double, double), (x, y))
__UNARY(acos) __UNARY(acosh) __UNARY(asin) __UNARY(asinh) __UNARY(atan) __UNARY(atanh) __UNARY(cbrt)
__UNARY(ceil) __UNARY(cos) __UNARY(cosh) __UNARY(erf) __UNARY(erfc) __UNARY(exp) __UNARY(exp10)
__UNARY(exp2) __UNARY(expm1) __UNARY(fabs) __UNARY(floor) __UNARY(lgamma) __UNARY(log) __UNARY(log10)
__UNARY(log1p) __UNARY(log2) __UNARY(logb) __UNARY(nearbyint) __UNARY(rint) __UNARY(round) __UNARY(sin)
__UNARY(sinh) __UNARY(sqrt) __UNARY(tan) __UNARY(tanh) __UNARY(tgamma) __UNARY(trunc)
__BINARY(atan2) __BINARY(copysign) __BINARY(fdim) __BINARY(fmax) __BINARY(fmin) __BINARY(fmod)
__BINARY(hypot) __BINARY(nextafter) __BINARY(pow) __BINARY(remainder)
__MATH(fma, (float x, float y, float z), (double, double, double), (x, y, z))
__MATH(frexp, (float x, int *e), (double, int *), (x, e))
__MATH(ldexp, (float x, int e), (double, int), (x, e))
__MATH(scalbn, (float x, int e), (double, int), (x, e))
__MATH(modf, (float x, float *whole), (double, double *), (x, whole))
__MATH(remquo, (float x, float y, int *q), (double, double, int *), (x, y, q))
extern "C" {
int ilogbf(float) noexcept, ilogb(double) noexcept, abs(int) noexcept;
long long llabs(long long) noexcept;
void sincosf(float, float *, float *) noexcept, sincos(double, double *, double *) noexcept;
}
inline long long abs(long long x) { return llabs(x); }
#define __CLASS(name) \
    inline bool name(float x) { return __builtin_##name(x); } \
    inline bool name(double x) { return __builtin_##name(x); }
__CLASS(isfinite) __CLASS(isinf) __CLASS(isnan) __CLASS(signbit)
#else
#include <math.h>
#include <stdlib.h>
#endif

inline double rsqrt(double x) { return 1 / __builtin_sqrtl(x); }
inline double sinpi(double x)
{
    long double turn = remainder(x, 2.0), size = __builtin_fabsl(turn);
    long double sine = __builtin_sinl((size > 0.5 ? 1 - size : size) * 3.14159265358979323846264338L);
    return copysign((double)sine, sine == 0 ? x : (double)turn);
}
inline double cospi(double x)
{
    return __builtin_sinl((0.5L - fabs(remainder(x, 2.0))) * 3.14159265358979323846264338L);
}
inline float rsqrtf(float x) { return rsqrt((double)x); }
inline float sinpif(float x) { return sinpi((double)x); }
inline float cospif(float x) { return cospi((double)x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
#ifndef __CUDACC_RTC__
inline float exp10(float x) { return exp10f(x); }
#endif

// Macros, because the C library declares some of these names for itself.
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf
#define __powf(x, y) ((float)exp2((y) * log2((double)(x))))
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

#define __ORDER(R, A, B) \
    inline R min(A a, B b) { return (R)a < (R)b ? a : b; } \
    inline R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define __ORDERS(T) \
    __ORDER(T, T, T) __ORDER(unsigned T, unsigned T, unsigned T) \
    __ORDER(unsigned T, T, unsigned T) __ORDER(unsigned T, unsigned T, T)
__ORDERS(int) __ORDERS(long) __ORDERS(long long)
inline float min(float a, float b) { return fminf(a, b); }
inline float max(float a, float b) { return fmaxf(a, b); }
inline double min(double a, double b) { return fmin(a, b); }
inline double max(double a, double b) { return fmax(a, b); }

inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __popc(unsigned int x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned int __brev(unsigned int x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned int __umulhi(unsigned int a, unsigned int b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline int __mul24(int a, int b) { return (long long)((int)((unsigned int)a << 8) >> 8) * ((int)((unsigned int)b << 8) >> 8); }
inline unsigned int __umul24(unsigned int a, unsigned int b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned int __funnelshift_l(unsigned int low, unsigned int high, unsigned int shift)
{
    return ((unsigned long long)high << 32 | low) << (shift & 31) >> 32;
}
inline unsigned int __funnelshift_r(unsigned int low, unsigned int high, unsigned int shift)
{
    return ((unsigned long long)high << 32 | low) >> (shift & 31);
}
inline unsigned int __byte_perm(unsigned int low, unsigned int high, unsigned int choice)
{
    unsigned int result = 0;
    for (int k = 0; k < 4; k++)
        result |= (((unsigned long long)high << 32 | low) >> 8 * (choice >> 4 * k & 7) & 255) << 8 * k;
    return result;
}

#define __BITS(a, A, b, B) \
    inline B __##a##_as_##b(A x) { return __builtin_bit_cast(B, x); } \
    inline A __##b##_as_##a(B x) { return __builtin_bit_cast(A, x); }
__BITS(float, float, int, int) __BITS(float, float, uint, unsigned int) __BITS(double, double, longlong, long long)

namespace __machine {

enum Rounding { rn, rd, ru, rz };  // as in MXCSR

// Sets the rounding mode until its scope ends. Operands and results must pass through `pin`.
struct Rounded {
    unsigned int before = __builtin_ia32_stmxcsr();
    Rounded(Rounding mode) { __builtin_ia32_ldmxcsr(before | mode << 13); }
    ~Rounded() { __builtin_ia32_ldmxcsr(before); }
};

template <class T> T pin(T x)
{
    asm volatile("" : "+m"(x) : : "memory");
    return x;
}

// These saturate. NaN gives 0 from `float` to 32 bits, and else only the top bit.
template <class T, class F> T to_integer(Rounding mode, F x)
{
    if (x != x) return sizeof(T) + sizeof(F) == 8 ? 0 : (T)(1ull << (8 * sizeof(T) - 1));
    return (T)(mode == rn ? rint(x) : mode == rd ? floor(x) : mode == ru ? ceil(x) : x);
}

}  // namespace __machine

#define __MODES(each, ...) each(rn, __VA_ARGS__) each(rz, __VA_ARGS__) each(ru, __VA_ARGS__) each(rd, __VA_ARGS__)
#define __ROUNDED(mode, R, name, parameters, value) \
    inline R name##_##mode parameters { using namespace __machine; return Rounded(mode), pin<R>(value); }
#define __TO_INTEGER(mode, R, name, F) \
    inline R name##_##mode(F x) { return __machine::to_integer<R>(__machine::mode, x); }
#define __CONVERSIONS(F, word, T) \
    __MODES(__ROUNDED, F, __##word##2##F, (T x), x ? (F)pin(x) : 0) __MODES(__TO_INTEGER, T, __##F##2##word, F)
#define __OPERATIONS(F, letter) \
    __CONVERSIONS(F, int, int) __CONVERSIONS(F, uint, unsigned int) \
    __CONVERSIONS(F, ll, long long) __CONVERSIONS(F, ull, unsigned long long) \
    __MODES(__ROUNDED, F, __##letter##add, (F a, F b), pin(a) + pin(b)) \
    __MODES(__ROUNDED, F, __##letter##sub, (F a, F b), pin(a) - pin(b)) \
    __MODES(__ROUNDED, F, __##letter##mul, (F a, F b), pin(a) * pin(b)) \
    __MODES(__ROUNDED, F, __##letter##div, (F a, F b), pin(a) / pin(b)) \
    __MODES(__ROUNDED, F, __##letter##rcp, (F a), 1 / pin(a)) \
    __MODES(__ROUNDED, F, __##letter##sqrt, (F a), sqrt(pin(a)))
__OPERATIONS(float, f) __OPERATIONS(double, d)
__MODES(__ROUNDED, float, __double2float, (double x), (float)pin(x))
__MODES(__ROUNDED, float, __fmaf, (float a, float b, float c), fmaf(pin(a), b, c))
__MODES(__ROUNDED, double, __fma, (double a, double b, double c), fma(pin(a), b, c))
