// ==== scale: Facts()
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

static inline cl_uint cl_apply_or_uint(cl_uint old, cl_uint v)
{
    return (cl_uint)((cl_uint)old | v);
}

static inline cl_int cl_fold_or_int(const cl_int *lanes, int count)
{
    cl_uint all = 0;
    for (int lane = 0; lane < count; lane++)
        all = cl_apply_or_uint(all, lanes[lane]);
    return all;
}

// `lanes` is aligned to 64 bytes.
static inline int cl_any_lane(const cl_int *lanes, int count)
{
#if defined __AVX512F__
    typedef int __attribute__((vector_size(64), may_alias)) part;
    const int width = 16;
#elif defined __AVX__
    typedef long long __attribute__((vector_size(32), may_alias)) part;
    const int width = 8;
#endif
#if defined __AVX__
    if (count % width == 0) {
        part all = *(const part *)lanes;
#pragma GCC unroll 8
        for (int k = 1; k < count / width; k++)
            all |= ((const part *)lanes)[k];
#if defined __AVX512F__
        return __builtin_ia32_cmpd512_mask(all, (part){0}, 4, 0xffff) != 0;
#else
        return !__builtin_ia32_ptestz256(all, all);
#endif
    }
#endif
    return cl_fold_or_int(lanes, count) != 0;
}

const cl_runtime *cl2cuda_runtime;  // whoever loads this sets it

struct __attribute__((packed)) scale_arguments {
    size_t cl_sizes[10];
    cl_float *y_;
    const cl_float *x_;
    cl_float a_;
    cl_uint n_;
};

static __attribute__((flatten)) void scale_group(cl_item *item, const void *cl_block)
{
    cl_float *y = ((const struct scale_arguments *)cl_block)->y_;
    const cl_float *x = ((const struct scale_arguments *)cl_block)->x_;
    cl_float a = ((const struct scale_arguments *)cl_block)->a_;
    cl_uint n = ((const struct scale_arguments *)cl_block)->n_;
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    {
        {
            __label__ finish;
            for (cl_int y_2 = 0; y_2 < height; y_2++) {
                {
                    cl_int start;
                    cl_int stop;
                    cl_int guard;
                    start = 0;
                    {
                        __label__ row;
                        for (;;) {
                            {
                                cl_int count;
                                count = width - start;
                                guard = first_id + (cl_ulong)start < (cl_ulong)n;
                                count = cl_run_below_rising_ulong(first_id + (cl_ulong)start, (cl_ulong)n, 1, count);
                                stop = start + count;
                            }
                            if (guard ? 1 : 0) {
                                {
                                    __label__ rest;
                                    for (;;) {
                                        if (stop - start < 32) {
                                            goto rest;
                                        }
                                        {
                                            cl_ulong i_0;
                                            const cl_float *start_;
                                            cl_long hidden;
                                            cl_long expected;
                                            const cl_float *first;
                                            cl_float *start_2;
                                            cl_long hidden_;
                                            cl_long expected_;
                                            cl_float *first_;
                                            cl_float *start_3;
                                            cl_long hidden_2;
                                            cl_long expected_2;
                                            cl_float *first_2;
                                            cl_long index_lanes[32] __attribute__((aligned(64)));
                                            cl_int astray_lanes[32] __attribute__((aligned(64)));
                                            cl_long index_lanes_[32] __attribute__((aligned(64)));
                                            cl_int astray_lanes_[32] __attribute__((aligned(64)));
                                            cl_long index_lanes_2[32] __attribute__((aligned(64)));
                                            cl_int astray_lanes_2[32] __attribute__((aligned(64)));
                                            cl_float stored_lanes[32] __attribute__((aligned(64)));
                                            cl_float loaded_lanes[32] __attribute__((aligned(64)));
                                            cl_float t_lanes[32] __attribute__((aligned(64)));
                                            cl_ulong i_lanes[32] __attribute__((aligned(64)));
                                            cl_float loaded_lanes_[32] __attribute__((aligned(64)));
                                            i_0 = first_id + (cl_ulong)start;
                                            #pragma omp simd
                                            for (cl_int lane = 0; lane < 32; lane++) {
                                                cl_ulong i;
                                                cl_int x_2;
                                                x_2 = start + lane * 1;
                                                i = first_id + (cl_ulong)x_2;
                                                i_lanes[lane] = i;
                                            }
                                            if (guard) {
                                                start_ = (const cl_float *)x;
                                                hidden = cl_opaque_long(0ll);
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_long index;
                                                    cl_ulong i;
                                                    i = i_lanes[lane];
                                                    index = 0ll + (cl_long)i * 1ll ^ hidden;
                                                    index_lanes[lane] = index;
                                                }
                                                expected = index_lanes[0];
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_int astray;
                                                    cl_long index;
                                                    index = index_lanes[lane];
                                                    astray = index - (cl_long)(lane * 1) != expected;
                                                    astray_lanes[lane] = astray;
                                                }
                                                if (!cl_any_lane(astray_lanes, 32)) {
                                                    first = start_ + expected;
                                                    #pragma omp simd
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_float loaded;
                                                        loaded = ((const cl_float *)first)[(cl_long)lane];
                                                        loaded_lanes_[lane] = loaded;
                                                    }
                                                } else {
                                                    #pragma omp simd
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_float loaded;
                                                        cl_long index;
                                                        index = index_lanes[lane];
                                                        loaded = *(const cl_float *)(start_ + index);
                                                        loaded_lanes_[lane] = loaded;
                                                    }
                                                }
                                                start_2 = (cl_float *)y;
                                                hidden_ = cl_opaque_long(0ll);
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_float t;
                                                    cl_float loaded;
                                                    cl_long index_;
                                                    cl_ulong i;
                                                    loaded = loaded_lanes_[lane];
                                                    i = i_lanes[lane];
                                                    t = loaded;
                                                    index_ = 0ll + (cl_long)i * 1ll ^ hidden_;
                                                    t_lanes[lane] = t;
                                                    index_lanes_[lane] = index_;
                                                }
                                                expected_ = index_lanes_[0];
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_int astray_;
                                                    cl_long index_;
                                                    index_ = index_lanes_[lane];
                                                    astray_ = index_ - (cl_long)(lane * 1) != expected_;
                                                    astray_lanes_[lane] = astray_;
                                                }
                                                if (!cl_any_lane(astray_lanes_, 32)) {
                                                    first_ = start_2 + expected_;
                                                    #pragma omp simd
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_float loaded_;
                                                        loaded_ = ((cl_float *)first_)[(cl_long)lane];
                                                        loaded_lanes[lane] = loaded_;
                                                    }
                                                } else {
                                                    #pragma omp simd
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_float loaded_;
                                                        cl_long index_;
                                                        index_ = index_lanes_[lane];
                                                        loaded_ = *(cl_float *)(start_2 + index_);
                                                        loaded_lanes[lane] = loaded_;
                                                    }
                                                }
                                                start_3 = (cl_float *)y;
                                                hidden_2 = cl_opaque_long(0ll);
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_float t_;
                                                    cl_float loaded_;
                                                    cl_float stored;
                                                    cl_float t;
                                                    cl_long index_2;
                                                    cl_ulong i;
                                                    loaded_ = loaded_lanes[lane];
                                                    t = t_lanes[lane];
                                                    i = i_lanes[lane];
                                                    t_ = loaded_;
                                                    stored = cl_mad_float(a, t, t_);
                                                    index_2 = 0ll + (cl_long)i * 1ll ^ hidden_2;
                                                    stored_lanes[lane] = stored;
                                                    index_lanes_2[lane] = index_2;
                                                }
                                                expected_2 = index_lanes_2[0];
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_int astray_2;
                                                    cl_long index_2;
                                                    index_2 = index_lanes_2[lane];
                                                    astray_2 = index_2 - (cl_long)(lane * 1) != expected_2;
                                                    astray_lanes_2[lane] = astray_2;
                                                }
                                                if (!cl_any_lane(astray_lanes_2, 32)) {
                                                    first_2 = start_3 + expected_2;
                                                    #pragma omp simd
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_float stored;
                                                        stored = stored_lanes[lane];
                                                        ((cl_float *)first_2)[(cl_long)lane] = stored;
                                                    }
                                                } else {
                                                    for (cl_int lane = 0; lane < 32; lane++) {
                                                        cl_long index_2;
                                                        cl_float stored;
                                                        index_2 = index_lanes_2[lane];
                                                        stored = stored_lanes[lane];
                                                        *(cl_float *)(start_3 + index_2) = stored;
                                                    }
                                                }
                                            }
                                        }
                                        start = start + 32;
                                    }
                                    rest:;
                                }
                                for (cl_int x_2 = start; x_2 < stop; x_2++) {
                                    cl_ulong i;
                                    cl_float t;
                                    cl_float t_;
                                    i = first_id + (cl_ulong)x_2;
                                    if (guard) {
                                        t = x[i];
                                        t_ = y[i];
                                        y[i] = cl_mad_float(a, t, t_);
                                    }
                                }
                            }
                            if (stop == width) {
                                goto row;
                            }
                            start = stop;
                        }
                        row:;
                    }
                }
            }
            finish:;
        }
    }
}

cl_code cl_code_scale = {
    .run_group = scale_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
    .widest = 4096, .lanes = 32, .least = 4096,
};

int cl_run_scale(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_scale, cl_block);
}

// ---- Schedule(quick=True)

static inline void scale_item(cl_float *y, const cl_float *x, cl_float a, cl_uint n, cl_item *item)
{
    cl_ulong i = cl_get_global_id(item, 0);
    if (i < (cl_ulong)n) {
        y[i] = cl_mad_float(a, x[i], y[i]);
    }
}

static void scale_group(cl_item *item, const void *cl_block)
{
    cl_float *y = ((const struct scale_arguments *)cl_block)->y_;
    const cl_float *x = ((const struct scale_arguments *)cl_block)->x_;
    cl_float a = ((const struct scale_arguments *)cl_block)->a_;
    cl_uint n = ((const struct scale_arguments *)cl_block)->n_;
    cl_int width = cl_side(item, 0);
    cl_int height = cl_side(item, 1);
    for (cl_int y_2 = 0; y_2 < height; y_2++) {
        for (cl_int x_2 = 0; x_2 < width; x_2++) {
            (cl_move(item, x_2, y_2, 0), scale_item(y, x, a, n, item));
        }
    }
}

cl_code cl_code_scale = {
    .run_group = scale_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32, .expects_successor = 1,
    .widest = 256, .lanes = 64, .least = 1,
};

// ==== scale: Facts(local_size=(256, 1, 1), ranged=False)
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

// ==== scale: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=8)
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

static __attribute__((flatten)) void scale_group(cl_item *item, const void *cl_block)
{
    cl_float *y = ((const struct scale_arguments *)cl_block)->y_;
    const cl_float *x = ((const struct scale_arguments *)cl_block)->x_;
    cl_float a = ((const struct scale_arguments *)cl_block)->a_;
    cl_uint n = ((const struct scale_arguments *)cl_block)->n_;
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    {
        {
            __label__ finish;
            for (cl_int y_2 = 0; y_2 < height; y_2++) {
                {
                    cl_int start;
                    cl_int stop;
                    cl_int guard;
                    start = 0;
                    {
                        __label__ row;
                        for (;;) {
                            {
                                cl_int count;
                                count = width - start;
                                guard = first_id + (cl_ulong)start < (cl_ulong)n;
                                count = cl_run_below_rising_ulong(first_id + (cl_ulong)start, (cl_ulong)n, 1, count);
                                stop = start + count;
                            }
                            if (guard ? 1 : 0) {
                                {
                                    __label__ rest;
                                    for (;;) {
                                        if (stop - start < 32) {
                                            goto rest;
                                        }
                                        {
                                            cl_ulong i_0;
                                            cl_uchar *start_;
                                            cl_uchar *start_2;
                                            i_0 = first_id + (cl_ulong)start;
                                            if (guard) {
                                                start_ = (cl_uchar *)x + (cl_long)(cl_int)i_0 * 4ll;
                                                start_2 = (cl_uchar *)y + (cl_long)(cl_int)i_0 * 4ll;
                                                #pragma omp simd
                                                for (cl_int lane = 0; lane < 32; lane++) {
                                                    cl_float loaded;
                                                    cl_float t;
                                                    cl_float loaded_;
                                                    cl_float t_;
                                                    cl_float stored;
                                                    loaded = ((const cl_float *)start_)[(cl_long)lane];
                                                    t = loaded;
                                                    loaded_ = ((cl_float *)start_2)[(cl_long)lane];
                                                    t_ = loaded_;
                                                    stored = cl_mad_float(a, t, t_);
                                                    ((cl_float *)start_2)[(cl_long)lane] = stored;
                                                }
                                            }
                                        }
                                        start = start + 32;
                                    }
                                    rest:;
                                }
                                for (cl_int x_2 = start; x_2 < stop; x_2++) {
                                    cl_ulong i;
                                    cl_float t;
                                    cl_float t_;
                                    i = first_id + (cl_ulong)x_2;
                                    if (guard) {
                                        t = x[i];
                                        t_ = y[i];
                                        y[i] = cl_mad_float(a, t, t_);
                                    }
                                }
                            }
                            if (stop == width) {
                                goto row;
                            }
                            start = stop;
                        }
                        row:;
                    }
                }
            }
            finish:;
        }
    }
}

// ==== filter: Facts(local_size=(16, 16, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=2, constants=((3, 5),))
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

// Asks for what the next lanes will want. Where a loop or a short row jumps, no processor guesses it.
static inline void cl_read_ahead(const volatile void *p, int ahead, int bytes)
{
    for (int k = 0; k < bytes; k += 64)
        __builtin_prefetch((const char *)p + ahead + k);
}

struct __attribute__((packed)) filter_arguments {
    size_t cl_sizes[10];
    cl_int *out_;
    const cl_int *in_;
    const cl_int *weights_;
    cl_int taps_;
};

static __attribute__((flatten)) void filter_group(cl_item *item, const void *cl_block)
{
    cl_int *out = ((const struct filter_arguments *)cl_block)->out_;
    const cl_int *in = ((const struct filter_arguments *)cl_block)->in_;
    const cl_int *weights = ((const struct filter_arguments *)cl_block)->weights_;
    cl_int taps = ((const struct filter_arguments *)cl_block)->taps_;
    cl_ulong first_id = cl_first_id(item, 1);
    cl_ulong global_size = cl_get_global_size(item, 0);
    cl_ulong first_id_ = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    {
        cl_int k;
        cl_int k_;
        {
            __label__ finish;
            k = 0;
            for (cl_int y = 0; y < height; y++) {
                {
                    cl_int start;
                    cl_int stop;
                    start = 0;
                    stop = width;
                    if (1) {
                        {
                            __label__ rest;
                            for (;;) {
                                if (stop - start < 64) {
                                    goto rest;
                                }
                                {
                                    cl_int k_2;
                                    cl_int t;
                                    cl_int i_0;
                                    cl_uchar *start_;
                                    cl_uchar *start_2;
                                    cl_int sum_lanes[64] __attribute__((aligned(64)));
                                    k_2 = k;
                                    i_0 = (first_id + (cl_ulong)y) * global_size + (first_id_ + (cl_ulong)start);
                                    #pragma omp simd
                                    for (cl_int lane = 0; lane < 64; lane++) {
                                        cl_int sum;
                                        sum = 0;
                                        sum_lanes[lane] = sum;
                                    }
                                    {
                                        __label__ done;
                                        for (;;) {
                                            if (!(k_2 < taps)) {
                                                goto done;
                                            }
                                            t = weights[k_2];
                                            start_ = (cl_uchar *)in + (cl_long)(i_0 + k_2) * 4ll;
                                            cl_read_ahead(start_, 256, 256);
                                            #pragma omp simd
                                            for (cl_int lane = 0; lane < 64; lane++) {
                                                cl_int loaded;
                                                cl_int t_;
                                                cl_int sum;
                                                sum = sum_lanes[lane];
                                                loaded = ((const cl_int *)start_)[(cl_long)lane];
                                                t_ = loaded;
                                                sum = sum + t * t_;
                                                sum_lanes[lane] = sum;
                                            }
                                            k_2 = k_2 + 1;
                                        }
                                        done:;
                                    }
                                    start_2 = (cl_uchar *)out + (cl_long)i_0 * 4ll;
                                    #pragma omp simd
                                    for (cl_int lane = 0; lane < 64; lane++) {
                                        cl_int stored;
                                        cl_int sum;
                                        sum = sum_lanes[lane];
                                        stored = sum;
                                        ((cl_int *)start_2)[(cl_long)lane] = stored;
                                    }
                                }
                                start = start + 64;
                            }
                            rest:;
                        }
                        for (cl_int x = start; x < stop; x++) {
                            cl_int k_2;
                            cl_int i;
                            cl_int sum;
                            cl_int t;
                            cl_int t_;
                            k_2 = k;
                            i = (first_id + (cl_ulong)y) * global_size + (first_id_ + (cl_ulong)x);
                            sum = 0;
                            {
                                __label__ done_;
                                for (;;) {
                                    if (!(k_2 < taps)) {
                                        goto done_;
                                    }
                                    t = weights[k_2];
                                    t_ = in[i + k_2];
                                    sum = sum + t * t_;
                                    k_2 = k_2 + 1;
                                }
                                done_:;
                            }
                            out[i] = sum;
                        }
                    }
                }
            }
            finish:;
        }
    }
}

cl_code cl_code_filter = {
    .run_group = filter_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
    .widest = 256, .lanes = 64, .least = 1,
};

int cl_run_filter(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_filter, cl_block);
}

// ==== count: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True)
// Schedule(bins=frozenset({0, 1}), lanes=64)
// Schedule(bins=frozenset({0, 1}), lanes=16)
// Schedule(bins=frozenset({0, 1}))
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(bins=frozenset({0, 1}), quick=True)

// ---- Schedule(bins=frozenset({0, 1}), lanes=64)

// A bit for each lane that is not 0. `lanes` is aligned to 64 bytes.
static inline unsigned long long cl_lane_bits(const cl_int *lanes, int count)
{
    unsigned long long bits = 0;
    int k = 0;
#if defined __AVX512F__
    typedef int __attribute__((vector_size(64), may_alias)) wide;
    for (; k + 16 <= count; k += 16) {
        unsigned short mask = __builtin_ia32_cmpd512_mask(*(const wide *)(lanes + k), (wide){0}, 4, 0xffff);
        __asm__("" : "+r"(mask));  // or gcc 12 may spill its 16 bits and read back 64
        bits |= (unsigned long long)mask << k;
    }
#endif
#if defined __AVX2__
    typedef int __attribute__((vector_size(32), may_alias)) part;
    typedef float __attribute__((vector_size(32))) signs;
    for (; k + 8 <= count; k += 8)
        bits |= (unsigned long long)__builtin_ia32_movmskps256((signs)(*(const part *)(lanes + k) != 0)) << k;
#endif
    for (; k < count; k++)
        bits |= (unsigned long long)(lanes[k] != 0) << k;
    return bits;
}

static inline void cl_in_bin_add_uint(cl_uint *bin, cl_uint v)
{
    *bin = (cl_uint)((cl_uint)*bin + v);
}

static inline cl_uint cl_atomic_add_uint(volatile cl_uint *p, cl_uint v)
{
    if (__builtin_constant_p(v) && v == 0)  // how OpenCL 1 spells an atomic load
        return __atomic_load_n(p, __ATOMIC_SEQ_CST);
    return __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST);
}

static inline void cl_unseen_add_uint(volatile cl_uint *p, cl_uint v)
{
    cl_atomic_add_uint(p, v);
}

// An update in each lane. Masks say which go to the bins, since a branch would be hard to predict.
static inline void cl_updates_add_uint_True_False(const cl_ulong *addresses, const cl_uint *amounts, int count, const volatile void *buffer, void *bins, size_t size)
{
    unsigned long long left = ~0ull >> (64 - count);
    int inside[64] __attribute__((aligned(64)));
#pragma omp simd
    for (int lane = 0; lane < count; lane++)
        inside[lane] = addresses[lane] - (size_t)buffer < size;
    unsigned long long own = left & cl_lane_bits(inside, count);
    size_t shift = (size_t)bins - (size_t)buffer;
    if (own == ~0ull >> (64 - count)) {
#pragma GCC unroll 4
        for (int lane = 0; lane < count; lane++)
            cl_in_bin_add_uint((cl_uint *)(addresses[lane] + shift), amounts[lane]);
        return;
    }
    if (__builtin_popcountll(own) * 4 < __builtin_popcountll(left))
        own = 0;  // the updates are spread so widely that the bins would only crowd the caches
    for (left &= ~own; own; own &= own - 1)
        cl_in_bin_add_uint((cl_uint *)(addresses[__builtin_ctzll(own)] + shift), amounts[__builtin_ctzll(own)]);
    // An atomic waits for its own cache miss, so lines are asked for some lanes ahead.
    unsigned long long ahead = left;
    for (int lead = 0; ahead && lead < 24; lead++, ahead &= ahead - 1)
        __builtin_prefetch((void *)addresses[__builtin_ctzll(ahead)], 1);
    for (; left; left &= left - 1, ahead &= ahead - 1) {
        if (ahead)
            __builtin_prefetch((void *)addresses[__builtin_ctzll(ahead)], 1);
        cl_unseen_add_uint((cl_uint *)addresses[__builtin_ctzll(left)], amounts[__builtin_ctzll(left)]);
    }
}

static inline void cl_in_bin_min_ulong(cl_ulong *bin, cl_ulong v)
{
    if (__builtin_expect(v < *bin, 0))
        *bin = v;
}

static inline void cl_unseen_min_ulong(volatile cl_ulong *p, cl_ulong v)
{
    cl_load_first_min_ulong(p, v);
}

// Updates the thread's own bin, if it has one for this part of the buffer.
static inline void cl_binned_min_ulong(volatile cl_ulong *p, cl_ulong v, const volatile void *buffer, void *bins, size_t size)
{
    size_t offset = (size_t)p - (size_t)buffer;
    if (__builtin_expect(offset < size, 1))
        cl_in_bin_min_ulong((cl_ulong *)((char *)bins + offset), v);
    else
        cl_unseen_min_ulong(p, v);
}

static inline cl_ulong cl_apply_min_ulong(cl_ulong old, cl_ulong v)
{
    return cl_min_ulong(old, v);
}

static inline cl_ulong cl_fold_min_ulong(const cl_ulong *lanes, int count)
{
    cl_ulong all = lanes[0];
    for (int lane = 0; lane < count; lane++)
        all = cl_apply_min_ulong(all, lanes[lane]);
    return all;
}

// Updates the thread's own bin, if it has one for this part of the buffer.
static inline void cl_binned_add_uint(volatile cl_uint *p, cl_uint v, const volatile void *buffer, void *bins, size_t size)
{
    size_t offset = (size_t)p - (size_t)buffer;
    if (__builtin_expect(offset < size, 1))
        cl_in_bin_add_uint((cl_uint *)((char *)bins + offset), v);
    else
        cl_unseen_add_uint(p, v);
}

static inline void cl_clear_bins_uint(const cl_item *item, size_t set, cl_uint identity)
{
    cl_uint *bins = (cl_uint *)cl_bins(item, set);
    size_t count = item->bin_bytes / sizeof *bins;
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        bins[k] = identity;
}

// A bin that was never updated may lie beyond the end of the buffer.
static inline void cl_merge_bins_add_uint(const cl_item *item, size_t set, cl_uint identity, const volatile void *buffer)
{
    cl_uint *bins = (cl_uint *)cl_bins(item, set);
    for (size_t first = 0, count = item->bin_bytes / sizeof *bins; first < count; first += 32) {
        cl_uint changes = 0;
        for (int k = 0; k < 32; k++)
            changes |= bins[first + k] ^ identity;
        for (size_t k = first; changes && k < first + 32; k++)
            if (bins[k] != identity)
                cl_unseen_add_uint((cl_uint *)buffer + k, bins[k]);
    }
}

// A bin that was never updated may lie beyond the end of the buffer.
static inline void cl_merge_bins_min_ulong(const cl_item *item, size_t set, cl_ulong identity, const volatile void *buffer)
{
    cl_ulong *bins = (cl_ulong *)cl_bins(item, set);
    for (size_t first = 0, count = item->bin_bytes / sizeof *bins; first < count; first += 32) {
        cl_ulong changes = 0;
        for (int k = 0; k < 32; k++)
            changes |= bins[first + k] ^ identity;
        for (size_t k = first; changes && k < first + 32; k++)
            if (bins[k] != identity)
                cl_unseen_min_ulong((cl_ulong *)buffer + k, bins[k]);
    }
}

struct __attribute__((packed)) count_arguments {
    size_t cl_sizes[10];
    cl_uint *bins_;
    cl_ulong *least_;
    const cl_uint *in_;
};

static __attribute__((flatten)) void count_group(cl_item *item, const void *cl_block)
{
    cl_uint *bins = ((const struct count_arguments *)cl_block)->bins_;
    cl_ulong *least = ((const struct count_arguments *)cl_block)->least_;
    const cl_uint *in = ((const struct count_arguments *)cl_block)->in_;
    cl_ulong first_id = cl_first_id(item, 0);
    void *bins_2 = cl_bins(item, 0);
    cl_ulong binned = cl_bin_bytes(item);
    void *bins_3 = cl_bins(item, 1);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    {
        {
            __label__ finish;
            for (cl_int y = 0; y < height; y++) {
                {
                    cl_int start;
                    cl_int stop;
                    start = 0;
                    stop = width;
                    if (1) {
                        {
                            __label__ rest;
                            for (;;) {
                                if (stop - start < 64) {
                                    goto rest;
                                }
                                {
                                    cl_uchar *start_;
                                    cl_ulong address_lanes[64] __attribute__((aligned(64)));
                                    cl_uint amount_lanes[64] __attribute__((aligned(64)));
                                    cl_ulong amount_lanes_[64] __attribute__((aligned(64)));
                                    cl_uint t_lanes[64] __attribute__((aligned(64)));
                                    start_ = (cl_uchar *)in + (cl_long)(cl_int)(first_id + (cl_ulong)start) * 4ll;
                                    cl_read_ahead(start_, 2048, 256);
                                    #pragma omp simd
                                    for (cl_int lane = 0; lane < 64; lane++) {
                                        cl_uint loaded;
                                        cl_uint t;
                                        cl_ulong address;
                                        cl_uint amount;
                                        loaded = ((const cl_uint *)start_)[(cl_long)lane];
                                        t = loaded;
                                        address = (cl_ulong)(volatile cl_uint *)(bins + t % 256u);
                                        amount = 1u;
                                        t_lanes[lane] = t;
                                        address_lanes[lane] = address;
                                        amount_lanes[lane] = amount;
                                    }
                                    cl_updates_add_uint_True_False(address_lanes, amount_lanes, 64, bins, bins_2, binned);
                                    #pragma omp simd
                                    for (cl_int lane = 0; lane < 64; lane++) {
                                        cl_ulong amount_;
                                        cl_uint t;
                                        cl_int x;
                                        t = t_lanes[lane];
                                        x = start + lane * 1;
                                        amount_ = (cl_ulong)t << 32 | first_id + (cl_ulong)x;
                                        amount_lanes_[lane] = amount_;
                                    }
                                    cl_binned_min_ulong(least, cl_fold_min_ulong(amount_lanes_, 64), least, bins_3, binned);
                                }
                                start = start + 64;
                            }
                            rest:;
                        }
                        for (cl_int x = start; x < stop; x++) {
                            cl_uint t;
                            t = in[first_id + (cl_ulong)x];
                            cl_binned_add_uint(bins + t % 256u, 1u, bins, bins_2, binned);
                            cl_binned_min_ulong(least, (cl_ulong)t << 32 | first_id + (cl_ulong)x, least, bins_3, binned);
                        }
                    }
                }
            }
            finish:;
        }
    }
}

static void count_clear(cl_item *cl_own)
{
    cl_clear_bins_uint(cl_own, 0, 0u);
    cl_clear_bins_ulong(cl_own, 1, 18446744073709551615ull);
}

static void count_merge(cl_item *cl_own, const void *cl_block)
{
    cl_merge_bins_add_uint(cl_own, 0, 0u, ((const struct count_arguments *)cl_block)->bins_);
    cl_merge_bins_min_ulong(cl_own, 1, 18446744073709551615ull, ((const struct count_arguments *)cl_block)->least_);
}

cl_code cl_code_count = {
    .run_group = count_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
    .widest = 4096, .lanes = 64, .least = 4096,
    .bin_sets = 2, .clear_bins = count_clear, .merge_bins = count_merge,
};

int cl_run_count(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_count, cl_block);
}

// ==== count: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, small_buffers=frozenset({0, 1}), small_bytes=1024, waves=4)
// Schedule(bins=frozenset({0, 1}), lanes=64)
// Schedule(bins=frozenset({0, 1}), lanes=16)
// Schedule(bins=frozenset({0, 1}))
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(bins=frozenset({0, 1}), quick=True)

// ---- Schedule(bins=frozenset({0, 1}), lanes=64)

// ==== reverse: Facts(local_size=(128, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=8)
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

struct __attribute__((packed)) reverse_arguments {
    size_t cl_sizes[10];
    cl_int *data_;
};

static __attribute__((flatten)) void reverse_group(cl_item *item, const void *cl_block)
{
    cl_int *data = ((const struct reverse_arguments *)cl_block)->data_;
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int (*tile)[256] = (cl_int (*)[256])cl_scratch(item, 0ull, 0ull);
    {
        {
            __label__ finish;
            {
                cl_int start;
                cl_int stop;
                start = 0;
                stop = 128;
                if (1) {
                    {
                        __label__ rest;
                        for (;;) {
                            if (stop - start < 32) {
                                goto rest;
                            }
                            {
                                cl_int own_0;
                                cl_uchar *start_;
                                cl_uchar *start_2;
                                own_0 = (cl_ulong)start;
                                start_ = (cl_uchar *)data + (cl_long)(cl_int)(first_id + (cl_ulong)start) * 4ll;
                                start_2 = (cl_uchar *)tile + (cl_long)own_0 * 4ll;
                                #pragma omp simd
                                for (cl_int lane = 0; lane < 32; lane++) {
                                    cl_int loaded;
                                    cl_int t;
                                    cl_int stored;
                                    loaded = ((cl_int *)start_)[(cl_long)lane];
                                    t = loaded;
                                    stored = t;
                                    ((cl_int *)start_2)[(cl_long)lane] = stored;
                                }
                            }
                            start = start + 32;
                        }
                        rest:;
                    }
                }
            }
            {
                cl_int start_3;
                cl_int stop_;
                start_3 = 0;
                stop_ = 128;
                if (1) {
                    {
                        __label__ rest_;
                        for (;;) {
                            if (stop_ - start_3 < 32) {
                                goto rest_;
                            }
                            {
                                cl_int own_0_;
                                cl_uchar *start_4;
                                cl_uchar *start_5;
                                cl_int loaded_lanes[32] __attribute__((aligned(64)));
                                own_0_ = (cl_ulong)start_3;
                                start_4 = (cl_uchar *)tile + (cl_long)(cl_int)(127ull - (cl_ulong)own_0_) * 4ll;
                                start_5 = (cl_uchar *)data + (cl_long)(cl_int)(first_id + (cl_ulong)start_3) * 4ll;
                                #pragma omp simd
                                for (cl_int lane_ = 0; lane_ < 32; lane_++) {
                                    cl_int loaded_;
                                    loaded_ = ((cl_int *)start_4)[(cl_long)lane_ * -1ll];
                                    loaded_lanes[lane_] = loaded_;
                                }
                                #pragma omp simd
                                for (cl_int lane_ = 0; lane_ < 32; lane_++) {
                                    cl_int t_;
                                    cl_int loaded_;
                                    cl_int stored_;
                                    loaded_ = loaded_lanes[lane_];
                                    t_ = loaded_;
                                    stored_ = t_;
                                    ((cl_int *)start_5)[(cl_long)lane_] = stored_;
                                }
                            }
                            start_3 = start_3 + 32;
                        }
                        rest_:;
                    }
                }
            }
            finish:;
        }
    }
}

cl_code cl_code_reverse = {
    .run_group = reverse_group,
    .fixed_bytes = 1024ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 1024},
    .sub_group_size = 32,
};

int cl_run_reverse(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_reverse, cl_block);
}

// ==== total: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, waves=2, aligned=True)
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

static inline cl_int cl_as_int_float(cl_float x)
{
    union { cl_float from; cl_int to; } both = {x};
    return both.to;
}

static inline cl_float cl_as_float_int(cl_int x)
{
    union { cl_int from; cl_float to; } both = {x};
    return both.to;
}

static inline cl_int cl_atomic_cmpxchg_int(volatile cl_int *p, cl_int expected, cl_int v)
{
    __atomic_compare_exchange(p, &expected, &v, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return expected;
}

struct __attribute__((packed)) total_arguments {
    size_t cl_sizes[10];
    cl_float *sum_;
    const cl_uchar *in_;
};

static void total_group(cl_item *item, const void *cl_block)
{
    cl_float *sum = ((const struct total_arguments *)cl_block)->sum_;
    const cl_uchar *in = ((const struct total_arguments *)cl_block)->in_;
    cl_ulong first_id = cl_first_id(item, 0);
    {
        {
            __label__ finish;
            {
                cl_int start;
                cl_int stop;
                start = 0;
                stop = 256;
                for (cl_int x = start; x < stop; x++) {
                    cl_int i;
                    cl_uchar t;
                    cl_int t_;
                    cl_uchar t_2;
                    cl_int t_3;
                    cl_float value;
                    cl_float t_4;
                    cl_int seen;
                    cl_int t_5;
                    i = 2ull * (first_id + (cl_ulong)x);
                    t = in[i];
                    t_ = t;
                    t_2 = in[i + 1];
                    t_3 = t_2;
                    value = t_ + t_3;
                    {
                        __label__ done;
                        for (;;) {
                            t_4 = *(volatile cl_float *)sum;
                            seen = cl_as_int_float(t_4);
                            t_5 = cl_atomic_cmpxchg_int((cl_int *)sum, seen, cl_as_int_float(cl_as_float_int(seen) + value));
                            if (!(t_5 != seen)) {
                                goto done;
                            }
                        }
                        done:;
                    }
                }
            }
            finish:;
        }
    }
}

cl_code cl_code_total = {
    .run_group = total_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
};

int cl_run_total(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_total, cl_block);
}

// ==== fetch: Facts(local_size=(256, 1, 1), ranged=False, small_ids=True, disjoint=True, short_buffers=True, formats=((1, 4272, 4318),), samplers=((2, 18),))
// Schedule(lanes=64)
// Schedule(lanes=16)
// Schedule()
// Schedule(quick=True)

// ---- Schedule(lanes=64)

static inline __attribute__((always_inline)) cl_uint4 cl_pixel_load(const unsigned char *row, unsigned int x, int size)
{
    cl_uint4 w = {0, 0, 0, 0};
    switch (size) {
    case 1: w.x = *((const cl_uchar *)row + x); break;
    case 2: w.x = *((const cl_ushort *)row + x); break;
    case 4: w.x = *((const cl_uint *)row + x); break;
    case 8:
        w.x = ((const cl_uint *)row)[2ull * x + 0];
        w.y = ((const cl_uint *)row)[2ull * x + 1];
        break;
    default:
        w.x = ((const cl_uint *)row)[4ull * x + 0];
        w.y = ((const cl_uint *)row)[4ull * x + 1];
        w.z = ((const cl_uint *)row)[4ull * x + 2];
        w.w = ((const cl_uint *)row)[4ull * x + 3];
        break;
    }
    return w;
}

static inline __attribute__((always_inline)) int cl_pixel_size(int order, int type)
{
    int channels = 4;
    switch (order) {
    case cl_image_R: case cl_image_A: case cl_image_INTENSITY: case cl_image_LUMINANCE: channels = 1; break;
    case cl_image_RG: case cl_image_RA: channels = 2; break;
    }
    switch (type) {
    case cl_image_UNORM_SHORT_565: case cl_image_UNORM_SHORT_555: return 2;
    case cl_image_UNORM_INT_101010: return 4;
    case cl_image_FLOAT: case cl_image_SIGNED_INT32: case cl_image_UNSIGNED_INT32: return channels * 4;
    case cl_image_UNORM_INT16: case cl_image_SNORM_INT16: case cl_image_HALF_FLOAT:
    case cl_image_SIGNED_INT16: case cl_image_UNSIGNED_INT16: return channels * 2;
    default: return channels;
    }
}

// From the channels as they are stored to red, green, blue and alpha.
static inline __attribute__((always_inline)) cl_float4 cl_pixel_color_float(cl_float4 c, int order)
{
    switch (order) {
    case cl_image_R: return make_cl_float4(c.x, 0, 0, 1);
    default: return c;
    }
}

// With no `keep`, the pixel's bits are all zero: that gives the border colour of every order.
static inline __attribute__((always_inline)) cl_float4 cl_pixel_decode_float(const unsigned char *row, int x, int keep, int order, int type)
{
    cl_uint4 w = cl_pixel_load(row, x, cl_pixel_size(order, type));
    w = make_cl_uint4(keep ? w.x : 0, keep ? w.y : 0, keep ? w.z : 0, keep ? w.w : 0);
    cl_float4 c = {0, 0, 0, 0};
    switch (type) {
    case cl_image_FLOAT:
        c.x = cl_as_float_uint(w.x);
        c.y = cl_as_float_uint(w.y);
        c.z = cl_as_float_uint(w.z);
        c.w = cl_as_float_uint(w.w);
        break;
    }
    return cl_pixel_color_float(c, order);
}

static inline __attribute__((always_inline)) cl_float4 cl_pixel_read_float(const unsigned char *row, int x, int keep, int order, int type)
{
    return cl_pixel_decode_float(row, x, keep, order, type);
}

// The pixel at the nearest place inside the image or, with `border`, the border colour outside it.
static inline __attribute__((always_inline)) cl_float4 cl_fetch_float_2d(cl_image image, int border, int x, int y)
{
    int keep = !border || ((unsigned int)x < (unsigned int)image.width && (unsigned int)y < (unsigned int)image.height);
    x = cl_max_int(cl_min_int(x, image.width - 1), 0);
    y = cl_max_int(cl_min_int(y, image.height - 1), 0);
    const unsigned char *row = (unsigned char *)image.data + (unsigned long long)(unsigned int)image.row_pitch * (unsigned int)y;
    return cl_pixel_read_float(row, x, keep, image.order, image.type);
}

static inline __attribute__((always_inline)) cl_float4 cl_read_imagef_2d_int2(cl_image image, cl_sampler sampler, cl_int2 coord)
{
    return cl_fetch_float_2d(image, (sampler & cl_sampler_ADDRESS) == cl_sampler_CLAMP, coord.x, coord.y);
}

struct __attribute__((packed)) fetch_arguments {
    size_t cl_sizes[10];
    cl_float *out_;
    cl_image picture_;
    cl_sampler sampler_;
};

static __attribute__((flatten)) void fetch_group(cl_item *item, const void *cl_block)
{
    cl_float *out = ((const struct fetch_arguments *)cl_block)->out_;
    cl_image picture = ((const struct fetch_arguments *)cl_block)->picture_;
    picture.order = 4272, picture.type = 4318;
    cl_sampler sampler = ((const struct fetch_arguments *)cl_block)->sampler_;
    sampler = 18;
    cl_ulong first_id = cl_first_id(item, 0);
    cl_int height = cl_side(item, 1);
    cl_int width = cl_side(item, 0);
    {
        {
            __label__ finish;
            for (cl_int y = 0; y < height; y++) {
                {
                    cl_int start;
                    cl_int stop;
                    start = 0;
                    stop = width;
                    if (1) {
                        {
                            __label__ rest;
                            for (;;) {
                                if (stop - start < 32) {
                                    goto rest;
                                }
                                {
                                    cl_int x_0;
                                    cl_uchar *start_;
                                    x_0 = first_id + (cl_ulong)start;
                                    start_ = (cl_uchar *)out + (cl_long)x_0 * 4ll;
                                    #pragma omp simd
                                    for (cl_int lane = 0; lane < 32; lane++) {
                                        cl_float4 t;
                                        cl_int x;
                                        cl_float t_;
                                        cl_float stored;
                                        x = x_0 + lane * 1;
                                        t = cl_read_imagef_2d_int2(picture, sampler, make_cl_int2(x, 0));
                                        t_ = t.x;
                                        stored = t_;
                                        ((cl_float *)start_)[(cl_long)lane] = stored;
                                    }
                                }
                                start = start + 32;
                            }
                            rest:;
                        }
                        for (cl_int x_ = start; x_ < stop; x_++) {
                            cl_int x;
                            cl_float4 t;
                            cl_float t_;
                            x = first_id + (cl_ulong)x_;
                            t = cl_read_imagef_2d_int2(picture, sampler, make_cl_int2(x, 0));
                            t_ = t.x;
                            out[x] = t_;
                        }
                    }
                }
            }
            finish:;
        }
    }
}

cl_code cl_code_fetch = {
    .run_group = fetch_group,
    .fixed_bytes = 0ull, .item_bytes = 0ull, .alignment = 128, .locals = {0, 0},
    .sub_group_size = 32,
    .widest = 4096, .lanes = 32, .least = 4096,
};

int cl_run_fetch(const void *cl_block)
{
    return cl2cuda_runtime->run(&cl_code_fetch, cl_block);
}
