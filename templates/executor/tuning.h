#ifndef CL2CUDA_TUNING
#define CL2CUDA_TUNING
// Which of a kernel's candidate schedules is asked for: see transpile/launch/choice.py.
#define CL2CUDA_FIRST ((size_t)0)
#define CL2CUDA_FORCED ((size_t)1 << 32)
#define CL2CUDA_UNTUNED ((size_t)1 << 33)
#endif
