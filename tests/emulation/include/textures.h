// Texture objects and CUDA arrays, as textures.cpp has them.
#pragma once

namespace __machine {

struct Texels {  // the numbers are those of CUDA's driver
    char *data;
    unsigned long pitch, sides[3];  // the last is 0 if it is flat
    unsigned int format, channels, layered;
};
struct Sampling { unsigned int address_modes[3], filter, flags; };
struct Pitched { char *data; unsigned long pitch, width, height; };
struct CopyToArray {  // a cudaMemcpy3DParms
    void *unused[4];
    Pitched from;
    Texels *to;
    void *also_unused[7];
    unsigned long sides[3];
    int direction;
};

extern "C" {
// A status is one of CUDA's.
int emulated_create_array(Texels **, Texels shape);
int emulated_destroy_array(Texels *);
int emulated_copy_to_array(const CopyToArray *);
int emulated_create_texture(unsigned long long *handle, const Texels *, bool in_array, Sampling);
int emulated_destroy_texture(unsigned long long handle);
void emulated_sample(float colour[4], unsigned long long handle, int axes, bool layered, const float at[3]);
extern int emulated_textures, emulated_arrays, emulated_array_copies;  // alive, alive, and so far
}

template <class T> T sample(unsigned long long handle, int axes, bool layered, float x, float y, float z)
{
    float c[4], at[] = {x, y, z};
    emulated_sample(c, handle, axes, layered, at);
    return {c[0], c[1], c[2], c[3]};
}

}  // namespace __machine

typedef unsigned long long cudaTextureObject_t;
template <class T> T tex2D(cudaTextureObject_t t, float x, float y) { return __machine::sample<T>(t, 2, false, x, y, 0); }
template <class T> T tex3D(cudaTextureObject_t t, float x, float y, float z) { return __machine::sample<T>(t, 3, false, x, y, z); }
template <class T> T tex2DLayered(cudaTextureObject_t t, float x, float y, int layer) { return __machine::sample<T>(t, 2, true, x, y, layer); }
