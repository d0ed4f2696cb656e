// Texture units: what CUDA refuses of a texture, and filtering with weights of 8 bits.
// A read through a texture or an array that has been destroyed is a fault.
#include "textures.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <immintrin.h>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "machine.h"

using namespace __machine;

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, ILLEGAL_ADDRESS = 700 };
enum { UINT8 = 1, UINT16 = 2, INT8 = 8, INT16 = 9, HALF = 0x10, FLOAT = 0x20 };
enum { WRAP, CLAMP, MIRROR, BORDER };
enum { NORMALIZED = 2, SRGB = 0x10 };

struct Texture { Texels texels; const Texels *array; Sampling sampling; };

static std::mutex &table_lock = *new std::mutex;
static auto &textures = *new std::map<Word, Texture>;
static auto &arrays = *new std::set<const Texels *>;
int __machine::emulated_textures, __machine::emulated_arrays, __machine::emulated_array_copies;

static size_t texel_bytes(const Texels &t) { return t.channels * (t.format == FLOAT ? 4 : t.format == UINT8 || t.format == INT8 ? 1 : 2); }

int __machine::emulated_create_array(Texels **array, Texels shape)
{
    std::lock_guard held(table_lock);
    if (!shape.sides[0] || !shape.sides[1] || shape.channels == 3) return INVALID_VALUE;
    shape.pitch = shape.sides[0] * texel_bytes(shape);
    if (!(shape.data = (char *)calloc(shape.pitch * shape.sides[1], std::max(shape.sides[2], 1ul)))) return OUT_OF_MEMORY;
    static auto &records = *new std::list<Texels>;  // outlives a leak check at exit
    arrays.insert(*array = &records.emplace_back(shape));
    return emulated_arrays++, 0;
}

int __machine::emulated_destroy_array(Texels *array)
{
    std::lock_guard held(table_lock);
    if (!arrays.erase(array)) return INVALID_VALUE;
    free(array->data);  // its record stays, so that no later array has its address
    return emulated_arrays--, 0;
}

int __machine::emulated_copy_to_array(const CopyToArray *copy)
{
    std::lock_guard held(table_lock);
    const Texels *to = copy->to;
    const Pitched &from = copy->from;
    if (!arrays.count(to) || copy->sides[0] != to->sides[0] || copy->sides[1] != to->sides[1]
        || copy->sides[2] != std::max(to->sides[2], 1ul) || from.pitch < to->pitch || from.height < to->sides[1])
        return INVALID_VALUE;
    for (size_t z = 0; z < copy->sides[2]; z++)
        for (size_t y = 0; y < to->sides[1]; y++)
            memcpy(to->data + (z * to->sides[1] + y) * to->pitch, from.data + (z * from.height + y) * from.pitch, to->pitch);
    return emulated_array_copies++, 0;
}

int __machine::emulated_create_texture(Word *handle, const Texels *texels, bool in_array, Sampling sampling)
{
    static Word last;
    std::lock_guard held(table_lock);
    if (in_array ? !arrays.count(texels)
                 : (Word)texels->data % 512 || texels->pitch % 32 || texels->pitch < texels->sides[0] * texel_bytes(*texels))
        return INVALID_VALUE;
    textures[*handle = ++last] = {*texels, in_array ? texels : nullptr, sampling};
    return emulated_textures++, 0;
}

int __machine::emulated_destroy_texture(Word handle)
{
    std::lock_guard held(table_lock);
    return textures.erase(handle) ? emulated_textures--, 0 : INVALID_VALUE;
}

__attribute__((target("f16c"))) static double channel(const Texture &t, const char *texel, int k)
{
    switch (t.texels.format) {
    case INT8: return std::max(((signed char *)texel)[k] / 127.0, -1.0);
    case INT16: return std::max(((short *)texel)[k] / 32767.0, -1.0);
    case UINT16: return ((unsigned short *)texel)[k] / 65535.0;
    case HALF: return _cvtsh_ss(((unsigned short *)texel)[k]);
    case FLOAT: return ((float *)texel)[k];
    }
    double c = ((unsigned char *)texel)[k] / 255.0;
    return !(t.sampling.flags & SRGB) || k == 3 ? c : c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4);
}

// -1 for the border.
static long addressed(long i, long size, unsigned int mode)
{
    long turn = (i % (2 * size) + 2 * size) % (2 * size);
    if (mode == WRAP) return turn % size;
    if (mode == MIRROR) return turn < size ? turn : 2 * size - 1 - turn;
    return mode == BORDER && (i < 0 || i >= size) ? -1 : std::clamp(i, 0l, size - 1);
}

void __machine::emulated_sample(float colour[4], Word handle, int axes, bool layered, const float at[3])
{
    std::unique_lock held(table_lock);
    auto found = textures.find(handle);
    bool alive = found != textures.end() && (!found->second.array || arrays.count(found->second.array));
    Texture t = alive ? found->second : Texture{};
    held.unlock();
    const unsigned long *sides = t.texels.sides;
    if (!alive || t.texels.layered != layered || (axes == 3 || layered) != (sides[2] > 0))
        emulated_fault(ILLEGAL_ADDRESS, "a read of texture %llu, which is destroyed or of another shape", handle);
    // As on an H200, but for how sums are rounded.
    bool normalized = t.sampling.flags & NORMALIZED;
    long low[3] = {}, share[3] = {};
    unsigned int modes[3];
    for (int d = 0; d < axes; d++) {
        modes[d] = normalized || t.sampling.address_modes[d] == BORDER ? t.sampling.address_modes[d] : CLAMP;
        double u = std::isnan(at[d]) ? 0 : std::clamp<double>(at[d], -1e9, 1e9), one = 1 << (sides[d] > 8192 ? 22 : 21);
        long steps = floor(((normalized ? floor(u * one) / one * sides[d] : u) - 0.5) * 256 + 0.5);
        steps = modes[d] == CLAMP ? std::clamp<long>(steps, 0, (sides[d] - 1) * 256) : steps;
        low[d] = steps >> 8, share[d] = steps & 255;
    }
    double sum[4] = {};
    for (int corner = 0; corner < 1 << axes; corner++) {
        long index[3] = {0, 0, layered ? (long)std::min<double>((unsigned int)(long)at[2], sides[2] - 1) : 0};
        for (int d = 0; d < axes; d++) index[d] = addressed(low[d] + (corner >> d & 1), sides[d], modes[d]);
        bool right = corner & 1, lower = corner & 2;
        long slice = corner & 4 ? share[2] : 256 - share[2], column = (slice * share[0] + 128) / 256;
        column = right ? column : slice - column;
        long rounded = (column * (right ? share[1] : 256 - share[1]) + 128) / 256;
        long weight = right == lower ? rounded : column - rounded;
        if (!weight || std::min({index[0], index[1], index[2]}) < 0) continue;
        const char *texel = t.texels.data + (index[2] * sides[1] + index[1]) * t.texels.pitch + index[0] * texel_bytes(t.texels);
        for (int k = 0; k < t.texels.channels; k++) sum[k] += weight / 256.0 * channel(t, texel, k);
    }
    std::copy_n(sum, 4, colour);
}
