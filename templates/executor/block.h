#ifndef CL2CUDA_BLOCK
#define CL2CUDA_BLOCK
// From an extent and arguments to the block of bytes that a kernel of the CPU takes: the extent's
// sizes and offset, and then each argument's value, with no padding.
static inline void cl2cuda_pack(char *block, const cl2cuda_kernel *kernel,
    const cl2cuda_argument *arguments, const cl2cuda_extent *extent)
{
    memcpy(block, extent, offsetof(cl2cuda_extent, chosen));
    block += offsetof(cl2cuda_extent, chosen);
    for (size_t k = 0; k < kernel->parameter_count; block += kernel->parameters[k++].size)
        memcpy(block, arguments[k].value, kernel->parameters[k].size);
}
#endif
