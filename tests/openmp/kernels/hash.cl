// Stretches each key through rounds of multiplications, rotations and shifts.
uint stir(uint h, uint salt)
{
    h = rotate(h ^ salt * 0xcc9e2d51u, 13u) * 5 + 0xe6546b64u;
    h ^= h >> 16;
    return h * 0x85ebca6bu;
}

__kernel void hash(__global const uint *keys, __global uint *hashes, uint n, uint rounds)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    uint h = keys[i];
    for (uint r = 0; r < rounds; r++)
        h = stir(h, r);
    hashes[i] = h;
}
