// A program's binary is its translation units with every file that they read, so it serves any
// device and any later release. The compiled code comes from the cache.
//
// It is a message: the binary type, the number of units, the units, and the SHA-256 of all that.

#include "program.h"

enum { HEAD_WORDS = 4 };

size_t binary_size(const build *own)
{
    return own && own->type ? HEAD_WORDS * sizeof(size_t) + own->units.all.size + DIGEST : 0;
}

void write_binary(const build *own, unsigned char *binary)
{
    const size_t head[HEAD_WORDS] = {
        CL2CUDA_MAGIC, CL2CUDA_WIRE_VERSION, own->type, own->units.count};
    memcpy(binary, head, sizeof head);
    memcpy(binary + sizeof head, own->units.all.data, own->units.all.size);
    sha256(binary + sizeof head + own->units.all.size, binary, sizeof head + own->units.all.size);
}

static cl_int read_binary(build *own, const unsigned char *binary, size_t size)
{
    unsigned char digest[DIGEST];
    if (size < HEAD_WORDS * sizeof(size_t) + DIGEST)
        return CL_INVALID_BINARY;
    cl2cuda_reader in = cl2cuda_open(binary, size - DIGEST);
    if (in.failed)
        return CL_INVALID_BINARY;
    sha256(digest, binary, size - DIGEST);
    if (memcmp(digest, in.end, DIGEST) != 0)
        return CL_INVALID_BINARY;
    own->type = (cl_uint)cl2cuda_read_word(&in);
    own->units.count = cl2cuda_read_word(&in);
    own->units.all.size = (size_t)(in.end - in.next);
    own->units.all.data = duplicate(in.next, own->units.all.size);
    return own->units.all.data ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

API cl_program clCreateProgramWithBinary(cl_context context, cl_uint count,
    const cl_device_id *devices, const size_t *sizes, const unsigned char **binaries,
    cl_int *statuses, cl_int *error)
{
    LOCKED;
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!count || !devices || !sizes || !binaries)
        return refuse(error, CL_INVALID_VALUE);
    cl_program program = make_program(context, count, devices, error);
    cl_int code = CL_SUCCESS;
    for (cl_uint k = 0; program && k < count; k++) {
        build **own = &program->builds[position_of(program, devices[k])];
        drop(*own);
        cl_int status =
            (*own = make_build(context, devices[k])) ? CL_INVALID_VALUE : CL_OUT_OF_HOST_MEMORY;
        if (*own && sizes[k] && binaries[k])
            status = read_binary(*own, binaries[k], sizes[k]);
        if (statuses)
            statuses[k] = status;
        code = code ? code : status;
    }
    if (!code)
        return program;
    disown(program), drop(program);
    return refuse(error, code);
}
