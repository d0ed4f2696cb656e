// Launching a kernel: the launch plan's executor checks the sizes and finds the facts, which select
// the code. The command keeps a copy of the arguments, so the kernel may change at once.

#include "program.h"

// Only the application's own memory, used in place by the CPU, can be less aligned than a kernel
// needs.
static bool is_misaligned(const launch *job, const use *used)
{
    size_t alignment = is_image(used->memory)
        ? used->memory->pixel
        : job->signature->kernel.parameters[used->argument].alignment;
    return cl2cuda_word(&job->arguments[used->argument]) % cl2cuda_min(alignment, BASE_ALIGNMENT);
}

static cl_int run_launch(cl_event command);

// Runs the kernel on an aligned copy of a storage, which all the arguments that share it point
// into.
static cl_int run_on_copy(cl_event command, const use *misaligned)
{
    launch *job = command->data;
    cl_mem root = misaligned->memory;
    while (root->parent)
        root = root->parent;
    char *copy = aligned_alloc(BASE_ALIGNMENT, (root->size / BASE_ALIGNMENT + 1) * BASE_ALIGNMENT);
    if (!copy)
        return fail(
            CL_OUT_OF_HOST_MEMORY, "out of memory for an aligned copy of %zu bytes", root->size);
    memcpy(copy, root->host_pointer, root->size);
    for (const use *each = command->uses; each < command->uses + command->use_count; each++)
        if (each->memory->storage == root->storage)
            memcpy((void *)job->arguments[each->argument].value,
                &(char *){copy + each->memory->offset}, sizeof copy);
    cl_int code = run_launch(command);
    for (const use *each = command->uses; each < command->uses + command->use_count; each++)
        if (each->memory->storage == root->storage && each->writes)
            memcpy(each->memory->host_pointer, copy + each->memory->offset, each->bytes);
    free(copy);
    return code;
}

static cl_int run_launch(cl_event command)
{
    cl_device_id device = command->queue->device;
    for (size_t k = 0; !device->gpu && k < command->use_count; k++)
        if (command->uses[k].memory->host_pointer
            && is_misaligned(command->data, &command->uses[k]))
            return run_on_copy(command, &command->uses[k]);
    launch *job = command->data;
    for (const use *each = command->uses; each < command->uses + command->use_count; each++) {
        const void *argument = job->arguments[each->argument].value;
        cl_int code = job->signature->kernel.parameters[each->argument].filter
            ? fill_texture(each->memory, device, command->queue->stream, argument)
            : CL_SUCCESS;
        if (code)
            return code;
    }
    return job->tuner ? launch_tuned(command->queue->stream, job)
                      : device->backend->launch(device, command->queue->stream, job);
}

static bool is_alive(const argument *given)
{
    return is(given->memory, MEMORY) && given->memory->base.serial == given->serial;
}

static void bind(draft *made, cl_kernel kernel, launch *job)
{
    const cl2cuda_kernel *own = &job->signature->kernel;
    char *values = (char *)(job->arguments + own->parameter_count);
    memcpy(values, kernel->values, kernel->value_bytes);
    expect_uses(made, own->parameter_count);
    for (size_t k = 0; k < own->parameter_count && !made->code; k++) {
        const argument *given = &kernel->arguments[k];
        const cl2cuda_parameter *parameter = &own->parameters[k];
        // A pointer of shared virtual memory keeps this size, which says that it is not known.
        job->arguments[k] = (cl2cuda_argument){values + given->start, SIZE_MAX};
        if (!given->set)
            made->code = CL_INVALID_KERNEL_ARGS;
        if (!given->memory || made->code)
            continue;
        if (!is_alive(given)) {
            if (parameter->uses || parameter->kind == CL2CUDA_IMAGE)
                made->code = CL_INVALID_MEM_OBJECT;
            continue;
        }
        cl_mem memory = given->memory;
        char *address = add_use(made, memory, 0, memory->size, parameter->uses & CL2CUDA_WRITES);
        made->command->uses[made->command->use_count - 1].argument = k;
        job->arguments[k].bytes = memory->size;
        cl2cuda_pixels pixels = image_argument(memory, address);  // a buffer's is only its address
        memcpy(values + given->start, &pixels, parameter->size);
    }
    cl_event command = made->command;
    cl_device_id device = command->queue->device;
    for (size_t k = 0; device->gpu && !made->code && k < command->use_count; k++)
        if (own->parameters[command->uses[k].argument].filter)
            bind_texture(command->uses[k].memory, device, job, command->uses[k].argument);
}

static cl_int size_error(int result, cl_device_id device, cl_uint dimensions, const size_t *global,
    const size_t *local, const size_t *offset)
{
    for (cl_uint d = 0; result != CL2CUDA_INVALID_WORK_DIMENSION && d < dimensions; d++) {
        if (offset && global[d] > SIZE_MAX - offset[d])
            return CL_INVALID_GLOBAL_OFFSET;
        if (local && local[d] > device->grouping.largest_group)
            return CL_INVALID_WORK_ITEM_SIZE;
    }
    return result;  // the executor's codes are OpenCL's
}

static cl_int choose_code(cl_kernel kernel, build *own, launch *job)
{
    const cl2cuda_kernel *plan = &job->signature->kernel;
    cl_device_id device = own->device;
    size_t group = cl2cuda_volume(job->extent.local),
           local_bytes = local_bytes_of(kernel, job->signature->local_bytes);
    if (local_bytes > device->local_bytes)
        return report(own->base.context,
            fail(CL_OUT_OF_RESOURCES,
                "kernel '%s' needs %zu bytes of local memory, and the device has %zu",
                job->signature->name.data, local_bytes, device->local_bytes));
    cl2cuda_guard room[CL2CUDA_LAUNCH_FACTS + plan->parameter_count];
    const cl2cuda_launch_of whole = {plan, &job->extent, job->arguments};
    cl2cuda_facts facts = cl2cuda_facts_of(room, &whole, &device->grouping);
    facts = cl2cuda_with_values(room, facts.count, &whole);
    cl_int code =
        find_variant(own, facts, cl2cuda_is_worth_a_variant(&whole, &device->grouping), job);
    return code                               ? code
        : group > job->variant->largest_group ? CL_INVALID_WORK_GROUP_SIZE
                                              : CL_SUCCESS;
}

static cl_int enqueue_range(cl_command_queue queue, cl_uint type, cl_kernel kernel,
    cl_uint dimensions, const size_t *offset, const size_t *global, const size_t *local, EVENTS)
{
    static const size_t nothing[3];
    LOCKED;
    if (!is(queue, QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->base.context != queue->base.context)
        return CL_INVALID_CONTEXT;
    int position = position_of(kernel->program, queue->device);
    const cl2cuda_signature *signature = position < 0 ? NULL : kernel->signatures[position];
    if (!signature)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    launch head = {.signature = signature};
    global = global ? global : nothing;
    int result = cl2cuda_extent_of(&head.extent, &signature->kernel.demands,
        &queue->device->grouping, dimensions, global, local, offset);
    if (result)
        return size_error(result, queue->device, dimensions, global, local, offset);

    draft made = draft_command(queue, type, wait_count, waits);
    if (made.code)
        return enqueue(made, NULL, false, event);
    launch *job = made.command->data = malloc(sizeof *job
        + signature->kernel.parameter_count * sizeof *job->arguments + kernel->value_bytes);
    if (!job)
        return enqueue((draft){made.command, CL_OUT_OF_HOST_MEMORY}, NULL, false, event);
    *job = head;
    made.command->kept = hold(kernel->program->builds[position]);
    queue->has_printed |= (signature->kernel.demands.traits & CL2CUDA_PRINTS) != 0;
    bind(&made, hold(kernel), job);
    bool empty = !cl2cuda_volume(job->extent.size);
    if (!made.code && !empty)
        made.code = choose_code(kernel, made.command->kept, job);
    drop(kernel);
    return enqueue(made, empty ? NULL : run_launch, false, event);
}

API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t *offset, const size_t *global, const size_t *local, EVENTS)
{
    return enqueue_range(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global,
        local, wait_count, waits, event);
}

API cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, EVENTS)
{
    static const size_t one = 1;
    return enqueue_range(
        queue, CL_COMMAND_TASK, kernel, 1, NULL, &one, &one, wait_count, waits, event);
}
