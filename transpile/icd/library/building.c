// Building, compiling and linking. Each makes a new build for a device from some units, and has
// them checked. Linking puts the units of several builds together.

#include <stdio.h>

#include "capture.h"

typedef void (*program_call)(cl_program, void *data);

// Embedded headers lie in this folder, which no disk has.
#define HEADERS "/<headers>"

typedef struct {
    cl_uint type;  // of the binary to make
    const char *options;
    cl_int bad_options, failure;
    program_call call;
    void *data;
} job;

// A source that can ask gets the platform's version. Any other is the same program as in Python,
// and shares its place in the cache.
static bool may_ask_version(const char *source)
{
    return strstr(source, "__OPENCL_VERSION__") || strstr(source, "include");
}

static units unit_of(cl_program program, const char *options, cl_uint count,
    const cl_program *headers, const char **names)
{
    cl2cuda_writer out = {NULL, 0, 0, 0};
    char *text;
    cl2cuda_write_string(&out, program->source.data, program->source.size);
    if (asprintf(&text, "%s%s%s",
            may_ask_version(program->source.data) ? "-D__OPENCL_VERSION__=300 " : "",
            count ? "-I " HEADERS " " : "", options ? options : "")
        < 0)
        out.failed = 1, text = NULL;
    write_text(&out, text);
    free(text);
    write_text(&out, "");
    cl2cuda_write_word(&out, count);
    for (cl_uint k = 0; k < count; k++) {
        if (asprintf(&text, "%s%s", names[k][0] == '/' ? "" : HEADERS "/", names[k]) < 0)
            out.failed = 1, text = NULL;
        write_text(&out, text);
        free(text);
        cl2cuda_write_word(&out, 1);
        cl2cuda_write_string(&out, headers[k]->source.data, headers[k]->source.size);
    }
    return (units){!out.failed, {out.data, out.size}};
}

// Takes over the units. The lock is released meanwhile.
static cl_int check(cl_program program, int position, units own, const job *job)
{
    cl_context context = program->base.context;
    build *made = own.count ? make_build(context, program->devices[position]) : NULL;
    if (!made) {
        free(own.all.data);
        return CL_OUT_OF_HOST_MEMORY;
    }
    made->units = own;
    made->options = strdup(job->options ? job->options : "");
    // Programs that give no options at all are used to being told.
    made->tells_arguments =
        !job->options || program->linked || strstr(job->options, "-cl-kernel-arg-info");
    unlock();
    outcome result = get_outline(
        made->device, &made->units, job->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &made->message);
    if (result == DONE && job->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        capture_build(made);
    lock();
    if (result != DONE)
        made->log = made->message.data, made->message.data = NULL;
    else if (cl2cuda_read_outline(&made->outline, made->message.data, made->message.size))
        made->log = strdup(made->outline.log.data);
    else
        result = FAILED;
    made->status = result == DONE ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    build *old = program->builds[position];
    // A binary is kept, so that it can be built again.
    made->type = result == DONE        ? job->type
        : program->source.data || !old ? CL_PROGRAM_BINARY_TYPE_NONE
                                       : old->type;
    drop(old);
    program->builds[position] = made;
    if (result == UNAVAILABLE || result == FAILED)
        report(context, fail(job->failure, "%s", made->log ? made->log : "out of memory"));
    return result == DONE ? CL_SUCCESS : result == BAD_OPTIONS ? job->bad_options : job->failure;
}

static cl_int check_request(
    cl_program program, cl_uint count, const cl_device_id *devices, const job *job)
{
    if (!is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!count != !devices || (job->data && !job->call))
        return CL_INVALID_VALUE;
    for (cl_uint k = 0; k < count; k++)
        if (position_of(program, devices[k]) < 0)
            return CL_INVALID_DEVICE;
    return program->building || program->kernel_count ? CL_INVALID_OPERATION : CL_SUCCESS;
}

// `given` has the units for each position, or none for a device that is left as it is.
static cl_int check_all(cl_program program, units given[MOST_DEVICES], const job *job)
{
    cl_int code = CL_SUCCESS;
    hold(program);
    program->building = true;
    for (cl_uint k = 0; k < MOST_DEVICES; k++) {
        cl_int own = given[k].all.data ? check(program, (int)k, given[k], job) : CL_SUCCESS;
        code = code ? code : own;
    }
    program->building = false;
    if (job->call) {
        unlock();
        job->call(program, job->data);
        lock();
    }
    drop(program);
    return code;
}

static bool is_chosen(cl_device_id device, cl_uint count, const cl_device_id *devices)
{
    for (cl_uint k = 0; k < count; k++)
        if (is_same_device(device, devices[k]))
            return true;
    return !count;
}

static units joined(units first, const units *second)
{
    cl2cuda_writer out = {
        first.all.data, first.all.size, first.all.size, first.all.data && !first.count};
    cl2cuda_put(&out, second->all.data, second->all.size);
    return (units){out.failed ? 0 : first.count + second->count, {out.data, out.size}};
}

API cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
    const char *options, program_call call, void *data)
{
    LOCKED;
    job job = {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, options, CL_INVALID_BUILD_OPTIONS,
        CL_BUILD_PROGRAM_FAILURE, call, data};
    cl_int code = check_request(program, count, devices, &job);
    if (code || program->linked)
        return code ? code : CL_INVALID_OPERATION;
    units given[MOST_DEVICES] = {0};
    for (cl_uint k = 0; k < program->device_count; k++)
        if (is_chosen(program->devices[k], count, devices))
            given[k] = program->source.data ? unit_of(program, options, 0, NULL, NULL)
                                            : joined(given[k], &program->builds[k]->units);
    return check_all(program, given, &job);
}

API cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
    const char *options, cl_uint header_count, const cl_program *headers, const char **names,
    program_call call, void *data)
{
    LOCKED;
    job job = {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, options, CL_INVALID_COMPILER_OPTIONS,
        CL_COMPILE_PROGRAM_FAILURE, call, data};
    cl_int code = check_request(program, count, devices, &job);
    if (!code && (!header_count != !headers || !header_count != !names))
        code = CL_INVALID_VALUE;
    for (cl_uint k = 0; !code && k < header_count; k++)
        code = !is(headers[k], PROGRAM) ? CL_INVALID_PROGRAM
            : !names[k]                 ? CL_INVALID_VALUE
            : headers[k]->source.data   ? CL_SUCCESS
                                        : CL_INVALID_OPERATION;
    if (code || !program->source.data)
        return code ? code : CL_INVALID_OPERATION;
    units given[MOST_DEVICES] = {0};
    for (cl_uint k = 0; k < program->device_count; k++)
        if (is_chosen(program->devices[k], count, devices))
            given[k] = unit_of(program, options, header_count, headers, names);
    return check_all(program, given, &job);
}

// The linker's other options only allow what the units' own have already decided.
static bool read_link_options(const char *options, cl_uint *type)
{
    bool enables = false;
    for (const char *word = options ? options : ""; *(word += strspn(word, " \t\r\n"));) {
        size_t length = strcspn(word, " \t\r\n");
        if (length == strlen("-create-library") && !strncmp(word, "-create-library", length))
            *type = CL_PROGRAM_BINARY_TYPE_LIBRARY;
        else if (length == strlen("-enable-link-options")
            && !strncmp(word, "-enable-link-options", length))
            enables = true;
        else if (!starts(word, "-cl-") && !(length == 2 && strchr("gw", word[1]) && *word == '-'))
            return false;
        word += length;
    }
    return !enables || *type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
}

// All the inputs must have a binary for a device, or none.
static cl_int gather(units *all, cl_device_id device, cl_uint count, const cl_program *inputs)
{
    cl_uint found = 0;
    for (cl_uint k = 0; k < count; k++) {
        int position = position_of(inputs[k], device);
        const build *own = position < 0 || inputs[k]->building ? NULL : inputs[k]->builds[position];
        if (own
            && (own->type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                || own->type == CL_PROGRAM_BINARY_TYPE_LIBRARY)) {
            *all = joined(*all, &own->units);
            found++;
        }
    }
    return found && found < count ? CL_INVALID_OPERATION : CL_SUCCESS;
}

API cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
    const char *options, cl_uint input_count, const cl_program *inputs, program_call call,
    void *data, cl_int *error)
{
    LOCKED;
    job job = {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, options, CL_INVALID_LINKER_OPTIONS,
        CL_LINK_PROGRAM_FAILURE, call, data};
    if (!is(context, CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!count != !devices || !input_count || !inputs || (data && !call))
        return refuse(error, CL_INVALID_VALUE);
    for (cl_uint k = 0; k < input_count; k++)
        if (!is(inputs[k], PROGRAM))
            return refuse(error, CL_INVALID_PROGRAM);
    if (!read_link_options(options, &job.type))
        return refuse(error, CL_INVALID_LINKER_OPTIONS);
    cl_program program = make_program(context, count, devices, error);
    if (!program)
        return NULL;
    program->linked = true;
    units given[MOST_DEVICES] = {0};
    cl_int code = CL_SUCCESS;
    bool any = false;
    for (cl_uint k = 0; !code && k < program->device_count; k++) {
        code = gather(&given[k], program->devices[k], input_count, inputs);
        any |= given[k].all.data != NULL;
    }
    if (!code && any)
        return give(
            program, error, check_all(program, given, &job));  // after a failure, it has the log
    for (cl_uint k = 0; k < program->device_count; k++)
        free(given[k].all.data);
    disown(program), drop(program);
    return refuse(error, CL_INVALID_OPERATION);
}
