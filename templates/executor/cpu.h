#ifndef CL2CUDA_CPU
#define CL2CUDA_CPU
// How the CPU likes its work divided: in long rows, and in several groups for each thread.
static inline cl2cuda_grouping cl2cuda_cpu_grouping(size_t threads)
{
    cl2cuda_grouping cpu = {CL2CUDA_CHOSEN_GROUP, 16, 4 * threads, 8192, 0};
    return cpu;
}
#endif
