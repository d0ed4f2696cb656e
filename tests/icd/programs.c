// Building, linking, binaries, and what goes wrong.

#include <fenv.h>
#include <unistd.h>

#include "harness.h"

static const char *log_of(cl_program program)
{
    static char text[4096];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
    return text;
}

static int result_of(cl_program program)
{
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem x = ints(1, NULL);
    SET(kernel, 0, x);
    run(kernel, 1);
    int result = int_at(x, 0);
    clReleaseMemObject(x), clReleaseKernel(kernel);
    return result;
}

TEST(a_failed_build_has_a_log_and_can_be_tried_again)
{
    cl_program program =
        program_of("kernel void k(global int *x) { *x = N + __OPENCL_VERSION__; }");
    GIVES(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK(strstr(log_of(program), ":1:37: error") && !notices[0]);
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &code));
    GIVES(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-nonsense", NULL, NULL));
    for (int n = 1; n <= 2; n++) {
        OK(clBuildProgram(program, 0, NULL, n == 1 ? "-D N=1" : "-D N=2", NULL, NULL));
        CHECK(result_of(program) == 300 + n);
    }
    clReleaseProgram(program);
}

static cl_program reloaded(cl_program program, size_t spoiled)
{
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    binary[spoiled % size] ^= spoiled != 0;
    cl_program copy = clCreateProgramWithBinary(
        context, 1, &device, &size, (const unsigned char **)&binary, NULL, &code);
    free(binary);
    return copy;
}

TEST(a_binary_holds_its_headers_and_a_damaged_one_is_refused)
{
    const char *source = "#include \"n.h\"\nkernel void k(global int *x) { *x = N; }";
    cl_program programs[2];
    for (int n = 0; n < 2; n++) {
        FILE *header = fopen("n.h", "w");
        fprintf(header, "#define N %d\n", n + 5), fclose(header);
        OK(clBuildProgram(programs[n] = program_of(source), 0, NULL, "-I .", NULL, NULL));
    }
    unlink("n.h");
    cl_program copy = reloaded(programs[0], 0);
    OK(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
    CHECK(result_of(copy) == 5 && result_of(programs[1]) == 6);
    for (size_t spoiled = 1; spoiled < 400; spoiled += 7)
        REFUSED(CL_INVALID_BINARY, reloaded(copy, spoiled));
    clReleaseProgram(copy), clReleaseProgram(programs[0]), clReleaseProgram(programs[1]);
}

TEST(units_keep_their_own_macros_and_static_names_and_link_through_a_library)
{
    cl_program
        header = program_of("int twice(int);"),
        units[] = {program_of("#include \"a/twice.h\"\nstatic int own(void) { return N; } kernel "
                              "void k(global int *x) { *x = twice(own()); }"),
            program_of(
                "static int own(void) { return N; } int twice(int v) { return 2 * v + own(); }")};
    OK(clCompileProgram(
        units[0], 0, NULL, "-D N=20", 1, &header, (const char *[]){"a/twice.h"}, NULL, NULL));
    OK(clCompileProgram(units[1], 0, NULL, "-D N=2", 0, NULL, NULL, NULL, NULL));
    cl_program alone = clLinkProgram(context, 0, NULL, NULL, 1, units, NULL, NULL, &code);
    CHECK(code == CL_LINK_PROGRAM_FAILURE && strstr(log_of(alone), "twice"));
    cl_program library =
        clLinkProgram(context, 0, NULL, "-create-library", 1, &units[1], NULL, NULL, NULL);
    cl_program inputs[] = {reloaded(units[0], 0), library};
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 2, inputs, NULL, NULL, NULL);
    CHECK(result_of(linked) == 42);
    cl_program all[] = {header, units[0], units[1], alone, library, inputs[0], linked};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        OK(clReleaseProgram(all[k]));
}

TEST(cpu_the_application_s_rounding_mode_does_not_reach_a_kernel)
{
    cl_program program =
        program_of("kernel void k(global float *x) { *x = (*x + 1) + 0x1.8p-24f; }");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    fesetround(FE_TOWARDZERO);
    CHECK(result_of(program) == 0x3f800001);
    fesetround(FE_TONEAREST);
    clReleaseProgram(program);
}

TEST(each_program_has_its_own_variables)
{
    cl_program programs[2];
    for (int k = 0; k < 2; k++)
        OK(clBuildProgram(
            programs[k] = program_of("global int n; kernel void k(global int *x) { *x = ++n; }"), 0,
            NULL, "-cl-std=CL3.0", NULL, NULL));
    CHECK(
        result_of(programs[0]) == 1 && result_of(programs[0]) == 2 && result_of(programs[1]) == 1);
    clReleaseProgram(programs[0]), clReleaseProgram(programs[1]);
}

TEST(a_kernel_tells_its_parameters_and_launches_at_its_limit)
{
    cl_kernel kernel = kernel_of(
        "typedef float4 row; kernel void k(global int *x, global const unsigned int *restrict in, "
        "local row *tile)"
        "{ local int own[25]; own[0] = 1; barrier(CLK_LOCAL_MEM_FENCE); atomic_add(x, own[0]); }",
        "-cl-kernel-arg-info");
    char name[32];
    cl_ulong qualifiers, local;
    size_t most, groups;
    OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
    OK(clGetKernelArgInfo(
        kernel, 1, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL));
    CHECK(!strcmp(name, "uint*")
        && qualifiers == (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    OK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
    CHECK(!strcmp(name, "row*"));

    cl_mem x = ints(1, NULL);
    SET(kernel, 0, x);
    OK(clSetKernelArg(kernel, 1, sizeof x, NULL));
    GIVES(CL_INVALID_KERNEL_ARGS,
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    OK(clSetKernelArg(kernel, 2, 1600, NULL));
    OK(clGetKernelWorkGroupInfo(
        kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL));
    OK(clGetKernelWorkGroupInfo(
        kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 16,
        SIZES(10, 7), sizeof groups, &groups, NULL));
    CHECK(local >= 1600 && local <= 1728 && groups == 3);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &most, &most, NO_EVENTS));
    CHECK(int_at(x, 0) == (int)most);
    GIVES(CL_INVALID_WORK_GROUP_SIZE,
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(most, 2), SIZES(most, 2), NO_EVENTS));
    OK(clSetKernelArg(kernel, 2, 1 << 30, NULL));
    GIVES(CL_OUT_OF_RESOURCES,
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    CHECK(strstr(notices, "bytes of local memory"));
    clReleaseMemObject(x), clReleaseKernel(kernel);
}

TEST(a_bad_handle_is_an_error_code)
{
    cl_kernel kernel = kernel_of(appending, NULL);
    cl_mem gone = ints(1, NULL), wild = (cl_mem)0x1234;
    SET(kernel, 0, gone);
    SET(kernel, 1, (int){1});
    OK(clReleaseMemObject(gone));
    GIVES(CL_INVALID_MEM_OBJECT, clReleaseMemObject(gone));
    GIVES(CL_INVALID_MEM_OBJECT,
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof wild, &wild));
    GIVES(CL_INVALID_MEM_OBJECT, clRetainMemObject((cl_mem)kernel));
    GIVES(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 8, &wild));
    GIVES(
        CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&wild, NULL));
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, SIZE_MAX, NULL, &code));
    clReleaseKernel(kernel);
}

TEST(fault_of_a_kernel_is_an_error_code_and_a_message)
{
    cl_kernel kernel = kernel_of("kernel void k(global int *x) { x[get_global_id(0)] = 1; }", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
    run(kernel, 100000);
    GIVES(CL_OUT_OF_RESOURCES, clFinish(queue));
    CHECK(strstr(notices, "faulted"));
    if (!is_gpu()) {
        cl_mem x = ints(100000, NULL);
        SET(kernel, 0, x);
        run(kernel, 100000);
        CHECK(int_at(x, 99999) == 1);
    }
}

TEST(fault_of_the_compiler_is_an_error_code_and_a_message)
{
    char source[200];
    snprintf(source, sizeof source, "kernel void k(global int *x) { *x = %d; }", getpid());
    cl_kernel kernel = kernel_of(source, NULL);
    cl_mem x = ints(1, NULL);
    SET(kernel, 0, x);
    fclose(fopen("kill the worker", "w"));  // the test's C compiler does so
    GIVES(CL_OUT_OF_RESOURCES,
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    CHECK(strstr(notices, "ended unexpectedly"));
    unlink("kill the worker");
    run(kernel, 1);
    CHECK(int_at(x, 0) == getpid());
}

TEST(printf_is_out_when_the_queue_has_finished)
{
    cl_kernel kernel =
        kernel_of("kernel void k(void) { printf(\"%v2d\\n\", (int2)(1, 2)); }", NULL);
    run(kernel, 1);
    OK(clFinish(queue));
    CHECK(write(STDOUT_FILENO, "after\n", 6) == 6);
    clReleaseKernel(kernel);
}
