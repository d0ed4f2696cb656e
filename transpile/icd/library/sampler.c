#include "memory.h"

static void destroy(void *self) { (void)self; }

static cl_sampler make_sampler(cl_context context, struct sampler wanted, bool valid, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!valid || wanted.normalized > CL_TRUE || wanted.addressing < CL_ADDRESS_NONE
        || wanted.addressing > CL_ADDRESS_MIRRORED_REPEAT
        || (wanted.filter != CL_FILTER_NEAREST && wanted.filter != CL_FILTER_LINEAR))
        return refuse(error, CL_INVALID_VALUE);
    cl_sampler sampler = create(SAMPLER, sizeof *sampler, context, destroy);
    if (!sampler)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    wanted.base = sampler->base;
    *sampler = wanted;
    return give(sampler, error, CL_SUCCESS);
}

// The CLK_ bits of transpile/language/constants.py.
cl_uint sampler_argument(cl_sampler sampler)
{
    return sampler->normalized | 2 * (sampler->addressing - CL_ADDRESS_NONE)
        | (sampler->filter == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

API cl_sampler clCreateSampler(
    cl_context context, cl_bool normalized, cl_uint addressing, cl_uint filter, cl_int *error)
{
    struct sampler wanted = {.normalized = normalized, .addressing = addressing, .filter = filter};
    return make_sampler(context, wanted, true, error);
}

API cl_sampler clCreateSamplerWithProperties(
    cl_context context, const cl_ulong *list, cl_int *error)
{
    struct sampler wanted = {
        .normalized = CL_TRUE, .addressing = CL_ADDRESS_CLAMP, .filter = CL_FILTER_NEAREST};
    cl_uint *fields[] = {
        &wanted.normalized, &wanted.addressing, &wanted.filter};  // in the order of their names
    size_t count = 0;
    for (; list && list[count]; count += 2) {
        cl_ulong index = list[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (index >= COUNT(fields) || !fields[index])
            return make_sampler(context, wanted, false, error);
        wanted.properties[count] = list[count];
        wanted.properties[count + 1] = list[count + 1];
        *fields[index] = (cl_uint)list[count + 1];
        fields[index] = NULL;
    }
    wanted.property_count = list ? count + 1 : 0;
    return make_sampler(context, wanted, true, error);
}

API cl_int clRetainSampler(cl_sampler sampler)
{
    return retain(sampler, SAMPLER, CL_INVALID_SAMPLER);
}

API cl_int clReleaseSampler(cl_sampler sampler)
{
    return release(sampler, SAMPLER, CL_INVALID_SAMPLER);
}

API cl_int clGetSamplerInfo(cl_sampler sampler, QUERY)
{
    LOCKED;
    if (!is(sampler, SAMPLER))
        return CL_INVALID_SAMPLER;
    switch (name) {
        ROW(CL_SAMPLER_REFERENCE_COUNT, cl_uint, sampler->base.references);
        ROW(CL_SAMPLER_CONTEXT, cl_context, sampler->base.context);
        ROW(CL_SAMPLER_NORMALIZED_COORDS, cl_bool, sampler->normalized);
        ROW(CL_SAMPLER_ADDRESSING_MODE, cl_uint, sampler->addressing);
        ROW(CL_SAMPLER_FILTER_MODE, cl_uint, sampler->filter);
        LIST(CL_SAMPLER_PROPERTIES, sampler->properties, sampler->property_count);
    default:
        return CL_INVALID_VALUE;
    }
}
