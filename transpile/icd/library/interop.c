// cl_cl2cuda_interop: a buffer's device pointer, a queue's stream, and a buffer over CUDA's memory.
// include/cl2cuda_interop.h is what applications see.

#include "queue.h"

cl_device_id device_of_pointer(cl_context context, cl_ulong address)
{
    for (cl_uint k = 0; k < context->device_count; k++)
        if (context->devices[k]->gpu && is_on_gpu(context->devices[k], address))
            return context->devices[k];
    return NULL;
}

void borrow(cl_mem buffer, cl_device_id owner, cl_ulong address)
{
    lend(buffer->storage, owner, (void *)(uintptr_t)address);  // NOLINT(performance-no-int-to-ptr)
    buffer->base.context->shared_with_cuda = true;
}

// From now on, the thread that enqueues a command also puts it on the stream, unless it must wait
// for an event. What was enqueued before may still be with a thread of ours, so it is waited for.
static void share(cl_command_queue queue)
{
    cl_context context = queue->base.context;
    bool was_shared = context->shared_with_cuda;
    context->shared_with_cuda = true;
    for (cl_command_queue each = was_shared ? NULL : all_queues; each;) {
        bool busy = each->base.context == context && each->device->gpu && has_startable(each);
        if (busy)
            await_progress();
        each = busy ? all_queues : each->next;
    }
}

API cl_int clGetStreamCL2CUDA(cl_command_queue queue, void **stream)
{
    LOCKED;
    if (!is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!stream)
        return CL_INVALID_VALUE;
    if (!queue->device->gpu)
        return CL_INVALID_OPERATION;
    *stream = queue->stream;
    share(queue);
    return CL_SUCCESS;
}

API cl_int clGetDevicePointerCL2CUDA(cl_command_queue queue, cl_mem buffer, void **pointer)
{
    LOCKED;
    cl_int code = check_operand(queue, buffer, false);
    if (code || !pointer)
        return code ? code : CL_INVALID_VALUE;
    share(queue);
    expose(buffer->storage);
    // As a command, this brings the bytes to the queue's device in their turn.
    draft made = draft_command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, 0, NULL);
    *pointer = add_use(&made, buffer, 0, buffer->size, true);
    return enqueue(made, NULL, !queue->device->gpu, NULL);
}

// A destructor callback for opencl.py, which must not be called back itself.
API void cl2cuda_note_end(cl_mem buffer, void *flag)
{
    (void)buffer;
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELEASE);
}
