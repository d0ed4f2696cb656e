// The order of commands, events, threads and forks.

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static cl_command_queue queue_with(cl_command_queue_properties properties)
{
    return clCreateCommandQueueWithProperties(
        context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, properties, 0}, NULL);
}

static void await(atomic_int *counter, int value)
{
    for (int waited = 0; *counter != value; waited++)
        CHECK(waited < 60000), usleep(1000);
}

TEST(a_launch_keeps_its_arguments_and_objects_while_it_waits)
{
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem x = ints(1, (int[]){1}),
           alias = clCreateSubBuffer(
               x, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), done;
    int seen = 0;
    append_digit(queue, kernel, alias, 2, 1, &gate, NULL);
    append_digit(queue, kernel, alias, 3, NO_EVENTS);
    OK(clEnqueueReadBuffer(queue, x, CL_FALSE, 0, 4, &seen, 0, NULL, &done));
    SET(kernel, 1, (int){9});
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(alias));
    OK(clReleaseMemObject(x));
    CHECK(status_of(done) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    GIVES(CL_INVALID_OPERATION, clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    CHECK(seen == 123);
    clReleaseEvent(gate), clReleaseEvent(done);
}

TEST(out_of_order_commands_pass_one_that_waits_but_not_a_barrier)
{
    cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem x = ints(1, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), passing;
    append_digit(loose, kernel, x, 2, 1, &gate, NULL);
    append_digit(loose, kernel, x, 1, 0, NULL, &passing);
    OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
    append_digit(loose, kernel, x, 3, NO_EVENTS);
    OK(clWaitForEvents(1, &passing));
    CHECK(int_at(x, 0) == 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    CHECK(int_at(x, 0) == 123);
    clReleaseEvent(gate), clReleaseEvent(passing), clReleaseMemObject(x), clReleaseKernel(kernel),
        clReleaseCommandQueue(loose);
}

TEST(events_order_commands_across_queues_and_give_their_times)
{
    cl_command_queue queues[] = {queue_with(0), queue_with(CL_QUEUE_PROFILING_ENABLE), queue};
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem x = ints(1, NULL);
    cl_event events[8];
    for (int k = 0; k < 8; k++)
        append_digit(queues[k % 3], kernel, x, k + 1, k > 0, k ? &events[k - 1] : NULL, &events[k]);
    OK(clWaitForEvents(1, &events[7]));
    CHECK(int_at(x, 0) == 12345678);
    cl_ulong before = 0, time;
    for (int k = 1; k < 8; k += 3) {
        for (cl_uint stage = CL_PROFILING_COMMAND_SUBMIT; stage <= CL_PROFILING_COMMAND_END;
             stage++, before = time) {
            OK(clGetEventProfilingInfo(events[k], stage, sizeof time, &time, NULL));
            CHECK(time >= before);
        }
    }
    GIVES(CL_PROFILING_INFO_NOT_AVAILABLE,
        clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    for (int k = 0; k < 8; k++)
        clReleaseEvent(events[k]);
    clReleaseMemObject(x), clReleaseKernel(kernel), clReleaseCommandQueue(queues[0]),
        clReleaseCommandQueue(queues[1]);
}

static void count_end(cl_event event, cl_int status, void *counter)
{
    (void)event, *(atomic_int *)counter += status ? 100 : 1;
}
static void count_death(cl_mem memory, void *counter)
{
    (void)memory, *(atomic_int *)counter += 10;
}

TEST(callbacks_come_though_nobody_waits)
{
    static atomic_int calls;
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem x = ints(1, NULL);
    cl_event done, gate = clCreateUserEvent(context, NULL);
    append_digit(queue, kernel, x, 1, 0, NULL, &done);
    OK(clSetEventCallback(done, CL_COMPLETE, count_end, &calls));
    OK(clReleaseEvent(done));
    append_digit(queue, kernel, x, 1, NO_EVENTS);
    OK(clSetMemObjectDestructorCallback(x, count_death, &calls));
    OK(clReleaseMemObject(x));
    await(&calls, 11);

    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &done));
    OK(clSetEventCallback(done, CL_COMPLETE, count_end, &calls));
    OK(clSetUserEventStatus(gate, -1));
    GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &done));
    await(&calls, 111);
    clReleaseEvent(done), clReleaseEvent(gate), clReleaseKernel(kernel);
}

static void *launch_many(void *shared)
{
    cl_kernel kernel = clCreateKernel(shared, "k", NULL);
    cl_command_queue own = queue_with(0);
    cl_mem x = ints(64, NULL);
    SET(kernel, 0, x);
    for (int k = 0; k < 300; k++) {
        cl_event done;
        OK(clEnqueueNDRangeKernel(
            k % 2 ? queue : own, kernel, 1, NULL, SIZES(64), SIZES(1u << k % 3), 0, NULL, &done));
        OK(k % 7 ? CL_SUCCESS : clWaitForEvents(1, &done));
        OK(clReleaseEvent(done));
    }
    OK(clFinish(own));
    CHECK(int_at(x, 0) == 300 * 64);
    clReleaseMemObject(x), clReleaseKernel(kernel), clReleaseCommandQueue(own);
    return NULL;
}

TEST(threads_share_a_program_and_a_queue)
{
    cl_program program =
        program_of("kernel void k(global int *x) { atomic_add(x, get_local_size(0) > 0); }");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    pthread_t threads[4];
    for (int k = 0; k < 4; k++)
        pthread_create(&threads[k], NULL, launch_many, program);
    for (int k = 0; k < 4; k++)
        pthread_join(threads[k], NULL);
    clReleaseProgram(program);
}

TEST(fork_gives_a_child_that_works_or_is_told_and_no_other_child)
{
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem x = ints(4096, NULL);
    SET(kernel, 0, x);
    SET(kernel, 1, (int){4});
    run(kernel, 4096);
    OK(clFinish(queue));
    if (!fork()) {
        alarm(120);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4096), NULL, NO_EVENTS);
        if (is_gpu())
            _exit(!(clFinish(queue) < 0 && strstr(notices, "fork")));
        char fresh[200];
        snprintf(fresh, sizeof fresh, "kernel void k(global int *x) { x[1] = %d; }", getpid());
        kernel = kernel_of(fresh, NULL);
        SET(kernel, 0, x);
        run(kernel, 1);
        _exit(int_at(x, 4095) != 44 || int_at(x, 1) != getpid());
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    CHECK(wait(&status) < 0);
    run(kernel, 4096);
    CHECK(int_at(x, 4095) == 44);
    clReleaseMemObject(x), clReleaseKernel(kernel);
}

static size_t resident_bytes(void)
{
    size_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*u %zu", &pages) == 1);
    fclose(file);
    return pages * (size_t)getpagesize();
}

TEST(memory_stays_flat_over_many_cycles)
{
    cl_program program = program_of(appending);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    size_t before = 0;
    for (int k = 0; k < 100000; k++) {
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        cl_mem x = ints(16, NULL);
        cl_event done;
        append_digit(queue, kernel, x, 1, 0, NULL, &done);
        clReleaseKernel(kernel), clReleaseMemObject(x), clReleaseEvent(done);
        OK(k % 10 ? CL_SUCCESS : clFinish(queue));
        before = k == 1000 ? resident_bytes() : before;
    }
    OK(clFinish(queue));  // the emulator flushes stdout as it works, which would race with exit
    printf("%zd\n", (ssize_t)(resident_bytes() - before));
    clReleaseProgram(program);
}
