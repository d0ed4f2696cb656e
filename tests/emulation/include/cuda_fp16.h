// CUDA's `__half`.
#pragma once

namespace __machine {

inline unsigned short half_bits(Rounding mode, double x)
{
    float near = __double2float_rz(x);
    if (near != x && x == x) near = __uint_as_float(__float_as_uint(near) | 1);  // so that it rounds once
    unsigned int bits;
    Rounded rounded(mode);
    asm volatile("vcvtps2ph $4, %1, %1; vmovd %1, %0" : "=r"(bits), "+x"(near) : : "memory");
    return bits;
}

inline float half_value(unsigned short bits)
{
    float value;
    asm("vmovd %1, %0; vcvtph2ps %0, %0" : "=x"(value) : "r"((unsigned int)bits));
    return value;
}

}  // namespace __machine

struct __half_raw { unsigned short x; };

#define __HALF_AND(T) \
    __half(T value) : __x(__machine::half_bits(__machine::rn, value)) {} \
    operator T() const { return (T)__machine::half_value(__x); }

struct __half {
    unsigned short __x;
    __half() = default;
    constexpr __half(__half_raw raw) : __x(raw.x) {}
    __half(double value) : __x(__machine::half_bits(__machine::rn, value)) {}
    __HALF_AND(float) __HALF_AND(short) __HALF_AND(unsigned short) __HALF_AND(int) __HALF_AND(unsigned int)
    __HALF_AND(long) __HALF_AND(unsigned long) __HALF_AND(long long) __HALF_AND(unsigned long long)
    operator signed char() const { return (float)*this; }
    operator unsigned char() const { return (float)*this; }
    operator char() const { return (float)*this; }
    operator bool() const { return __x & 0x7fff; }
};
struct __align__(4) __half2 { __half x, y; };
typedef __half half;
typedef __half2 half2;

inline float __half2float(__half x) { return x; }
inline __half __float2half(float x) { return x; }
inline __half __double2half(double x) { return x; }
inline __half __hfma(__half a, __half b, __half c) { return fma((double)(float)a, (double)(float)b, (double)(float)c); }
__BITS(half, __half, short, short) __BITS(half, __half, ushort, unsigned short)
__SHUFFLES(__half)

#define __TO_HALF(mode, word, T) \
    inline __half __##word##2half_##mode(T x) { return __half_raw{__machine::half_bits(__machine::mode, x)}; }
__MODES(__TO_HALF, float, float) __MODES(__TO_HALF, short, short) __MODES(__TO_HALF, ushort, unsigned short)
__MODES(__TO_HALF, int, int) __MODES(__TO_HALF, uint, unsigned int)
__MODES(__TO_HALF, ll, long long) __MODES(__TO_HALF, ull, unsigned long long)

#define __HALF_OPERATOR(op) \
    inline __half operator op(const __half &a, const __half &b) { return (float)a op (float)b; } \
    inline __half &operator op##=(__half &a, const __half &b) { return a = a op b; }
#define __HALF_COMPARISON(op) \
    inline bool operator op(const __half &a, const __half &b) { return (float)a op (float)b; }
__HALF_OPERATOR(+) __HALF_OPERATOR(-) __HALF_OPERATOR(*) __HALF_OPERATOR(/)
__HALF_COMPARISON(==) __HALF_COMPARISON(!=) __HALF_COMPARISON(<) __HALF_COMPARISON(>)
__HALF_COMPARISON(<=) __HALF_COMPARISON(>=)
inline __half operator+(const __half &a) { return a; }
inline __half operator-(const __half &a) { return -(float)a; }
inline __half &operator++(__half &a) { return a += 1; }
inline __half &operator--(__half &a) { return a -= 1; }
inline __half operator++(__half &a, int) { __half old = a; return ++a, old; }
inline __half operator--(__half &a, int) { __half old = a; return --a, old; }
