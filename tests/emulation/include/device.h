// CUDA's keywords, types and device functions, for clang++ on the host.
// It includes no system header where NVRTC would have none, which also keeps it quick to compile.
#pragma once
#include "machine.h"

#define __host__
#define __device__
#define __global__ __attribute__((noinline))
#define __constant__
#define __grid_constant__
#define __shared__ static __attribute__((section("emulated_shared")))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...)

typedef unsigned long size_t;
typedef long ptrdiff_t;

extern "C" {
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern char __start_emulated_shared[] __attribute__((weak, visibility("hidden")));
extern char __stop_emulated_shared[] __attribute__((weak, visibility("hidden")));
extern char emulated_dynamic_shared[];
int printf(const char *, ...);
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}
constexpr int warpSize = 32;

#define __VECTORS(name, T) \
    struct name##1 { T x; }; \
    struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
    struct __align__(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) name##4 { T x, y, z, w; }; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define __ALL_VECTORS(name, T) struct name##3 { T x, y, z; }; __VECTORS(name, T)
__ALL_VECTORS(char, signed char) __ALL_VECTORS(uchar, unsigned char)
__ALL_VECTORS(short, short) __ALL_VECTORS(ushort, unsigned short)
__ALL_VECTORS(int, int) __VECTORS(uint, unsigned int)
__ALL_VECTORS(long, long) __ALL_VECTORS(ulong, unsigned long)
__ALL_VECTORS(longlong, long long) __ALL_VECTORS(ulonglong, unsigned long long)
__ALL_VECTORS(float, float) __ALL_VECTORS(double, double)

#include "arithmetic.h"
#include "cooperation.h"
#include "textures.h"

inline bool __isGlobal(const void *p) { return __machine::emulated_space(p) == __machine::GLOBAL; }
inline bool __isShared(const void *p) { return __machine::emulated_space(p) == __machine::SHARED; }
inline bool __isLocal(const void *p) { return __machine::emulated_space(p) == __machine::PRIVATE; }
inline bool __isConstant(const void *) { return false; }
inline size_t __cvta_generic_to_shared(const void *p) { return (const char *)p - emulated_dynamic_shared; }
inline void *__cvta_shared_to_generic(size_t offset) { return emulated_dynamic_shared + (int)offset; }
template <class T> T __ldg(const T *p) { return *p; }
[[noreturn]] inline void __trap() { __machine::emulated_fault(719, "a trap"); }

namespace __machine {

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;
template <class T, T...> struct Sequence {};

template <auto function, class = decltype(function)> struct Entry;
template <auto function, class... T> struct Entry<function, void (*)(T...)> {
    static constexpr int count = sizeof...(T);
    static constexpr Parameter parameters[] = {{sizeof(T), is_pointer<T>}..., {}};

    template <class U> static U load(const void *p)
    {
        alignas(U) char bytes[sizeof(U)];
        return *(U *)memcpy(bytes, p, sizeof(U));
    }
    template <int... k> static void call(void **given, Sequence<int, k...>) { function(load<T>(given[k])...); }
    static void call(void **given) { call(given, __make_integer_seq<Sequence, int, count>()); }
};

template <auto function> int enrol(const char *name, const char *restricted, bool alone, int most_threads = 1024, ...)
{
    typedef Entry<function> E;
    char *start = __start_emulated_shared, *end = __stop_emulated_shared;
    static Kernel kernel = {name, (const void *)function, E::call, E::parameters, E::count, restricted,
        most_threads ? most_threads : 1024, start, end, alone ? int(end - start) : 0, __EMULATED_PRINTS, __EMULATED_FTZ};
    emulated_register(&kernel);
    return 0;
}

}  // namespace __machine

#define __builtin_assume(holds) ((holds) ? (void)0 : __machine::emulated_fault(719, "a false promise: %s", #holds))
