// cl_cl2cuda_interop: CUDA code works on the buffers of an OpenCL program, with no copy.
//
// Include <CL/cl.h> first, and get each function from clGetExtensionFunctionAddressForPlatform.
// Memory and streams belong to the device's primary context, which CUDA's runtime uses too.
#ifndef CL2CUDA_INTEROP_H
#define CL2CUDA_INTEROP_H

// A property for clCreateBufferWithProperties. Its value is a device pointer, and the buffer is that
// memory, which must outlive it.
#define CL_MEM_DEVICE_POINTER_CL2CUDA 0x7C20

// The queue's cudaStream_t. Work that is put on it runs in order with the queue's commands, but for
// those that still wait for an event. So does work on CUDA's default stream. clFinish waits for it.
typedef cl_int (*clGetStreamCL2CUDA_fn)(cl_command_queue queue, void **stream);

// Where the buffer is on the queue's device, for as long as it lives. On the CPU this waits for the
// queue. In a context of several devices, call it again after another has used the buffer.
typedef cl_int (*clGetDevicePointerCL2CUDA_fn)(cl_command_queue queue, cl_mem buffer, void **pointer);

#endif
