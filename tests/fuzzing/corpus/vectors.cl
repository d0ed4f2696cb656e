#define CHECK(holds) if (!(holds)) out[0] = __LINE__
#define OVERLOAD __attribute__((overloadable))

OVERLOAD int kind(float x) { return 1; }
OVERLOAD int kind(int4 x) { return 2; }
OVERLOAD int kind(global const int *x) { return 3; }

kernel void k(global int *out)
{
    int n = out[1] + 1;
    int4 a = (int4)(n, 2, (int2)(3, 4)), mask = a > 2;
    uchar8 bytes = (uchar8)(250) + (uchar)(n * 10);
    float3 point = (float3)(1, 2, 2) * n;
    long2 wide = (long2)(1, -1) << (n * 40);
    double d = n;
    int4 *p = &a;
    a.xz = a.zx;
    a.hi.y += 1;
    (*p)[n] <<= 2;
    bytes.even.lo--;
    CHECK(all(a == (int4)(3, 8, 1, 5)) && any(mask) && bytes.s2 == 3 && bytes.s7 == 4);
    CHECK((mask ? a : -a).s1 == -8 && (!a).x == 0 && (~mask).x == -1);
    CHECK(dot(point, point) == 9 && wide.y == -0x10000000000 && vec_step(point) == 4);
    CHECK(convert_uchar4_sat(a * 50).y == 255 && as_int(point.x) == 0x3f800000);
    CHECK(kind(point.y) + kind(a) + kind(out) == 6 && (int2)(n, 7).y == 7);
    CHECK(clamp(point, 1.5f, 3).x == 1.5f && fmax(d, 2.0) == 2 && select(1, 2, n) == 2);
    CHECK(vload2(1, (int *)p).y == 5 && ((int2)true).x == -1);
}
