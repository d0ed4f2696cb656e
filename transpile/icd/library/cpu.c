// The CPU: kernels are shared libraries, which one thread of ours calls and a pool helps to run.

#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "runtime/pool.h"

enum { LOCAL_BYTES = 16 << 20, LEAST_MAPPED = 1 << 20 };  // fresh pages are zero at no cost

typedef int (*kernel_function)(const void *block);

// Calls `take` with each line that describes the first processor.
static void each_processor_line(
    void (*take)(const char *line, const char *value, void *), void *data)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    size_t room = 0;
    while (file && getline(&line, &room, file) > 1) {
        line[strcspn(line, "\n")] = 0;
        const char *colon = strchr(line, ':');
        if (colon)
            take(line, colon + 1 + strspn(colon + 1, " "), data);
    }
    free(line);
    if (file)
        fclose(file);
}

static void note_instructions(const char *line, const char *value, void *out)
{
    if (starts(line, "model name") || starts(line, "flags") || starts(line, "Features")
        || starts(line, "CPU ") || starts(line, "isa"))
        cl2cuda_write_string(out, value, strlen(value));
}

void processor_text(cl2cuda_writer *out) { each_processor_line(note_instructions, out); }

static void note_description(const char *line, const char *value, void *data)
{
    cl_device_id device = data;
    if (starts(line, "model name"))
        snprintf(device->name, sizeof device->name, "%s", value);
    else if (starts(line, "cpu MHz"))
        device->megahertz = strtoul(value, NULL, 10);
    else if (starts(line, "cache size"))
        device->cache_bytes = strtoul(value, NULL, 10) << 10;
}

void describe_cpu(cl_device_id device)
{
    *device = (struct device){.backend = &cpu_backend,
        .name = "CPU",
        .units = pool_size(),
        .megahertz = 1000,
        .memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGE_SIZE),
        .local_bytes = LOCAL_BYTES,
        .shares_memory = true,
        .has_svm = true,
        .grouping = cl2cuda_cpu_grouping(pool_size())};
    each_processor_line(note_description, device);
}

static cl_int open_cpu(cl_device_id device) { return (void)device, CL_SUCCESS; }

static void *allocate(cl_device_id device, size_t bytes, memory_kind kind, bool zeroed)
{
    (void)device, (void)kind;
    void *address;
    if (bytes >= LEAST_MAPPED) {
        // Kernels of the GPU read a little past their buffers unharmed, so one page more is there.
        address = mmap(NULL, bytes + (size_t)getpagesize(), PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (address == MAP_FAILED)
            address = NULL;
        else
            madvise(address, bytes, MADV_HUGEPAGE);
    } else if ((address =
                       aligned_alloc(BASE_ALIGNMENT, (bytes / BASE_ALIGNMENT + 2) * BASE_ALIGNMENT))
        && zeroed) {
        memset(address, 0, bytes);
    }
    if (!address)
        fail(0, "out of memory for %zu bytes", bytes);
    return address;
}

static void free_memory(cl_device_id device, void *address, size_t bytes, memory_kind kind)
{
    (void)device, (void)kind;
    if (bytes >= LEAST_MAPPED)
        munmap(address, bytes + (size_t)getpagesize());
    else
        free(address);
}

// A wild access of a kernel fails its launch. A fault of any other thread goes where it went
// before.
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
static struct sigaction earlier_actions[NSIG];
static __attribute__((tls_model("initial-exec"))) _Thread_local jmp_buf *resume_at;
static atomic_int faulted;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &earlier_actions[signal];
    jmp_buf *resume = resume_at;
    if (resume && info->si_code > 0) {  // from the hardware, not from `kill`
        faulted = signal;
        resume_at = NULL;
        _longjmp(*resume, 1);
    }
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        sigaction(signal, earlier, NULL);
        raise(signal);
        return;
    }
    if (earlier->sa_flags & SA_RESETHAND)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(signal, info, context);
    } else {
        earlier->sa_handler(signal);
    }
}

static void catch_faults(void)
{
    struct sigaction ours = {
        .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    for (size_t k = 0; k < COUNT(fault_signals); k++)
        sigaction(fault_signals[k], &ours, &earlier_actions[fault_signals[k]]);
}

static int begin_launch(void)
{
    faulted = 0;
    return 1;
}

static int end_launch(void) { return faulted; }
static void enter_work(jmp_buf *resume) { resume_at = resume; }
static void leave_work(void) { resume_at = NULL; }
static void hold_lock(int held) { (void)held; }

static const stop_hooks hooks = {
    begin_launch, end_launch, end_launch, enter_work, leave_work, hold_lock};

static cl_int load(cl_device_id device, cl2cuda_string binary, void **module)
{
    static const cl_runtime runtime = {pool_run, hold_lock};
    static pthread_once_t caught = PTHREAD_ONCE_INIT;
    static atomic_size_t loads;  // the loader takes a name that it has seen for the same library
    (void)device;
    const char *folder = getenv("TMPDIR");
    char path[4096];
    snprintf(
        path, sizeof path, "%s/cl2cuda-%zu-XXXXXX", folder && *folder ? folder : "/tmp", loads++);
    int file = mkstemp(path);
    bool written = file >= 0 && write(file, binary.data, binary.size) == (ssize_t)binary.size;
    const char *reason = written ? NULL : strerror(errno);
    *module = written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (file >= 0)
        close(file), unlink(path);
    if (!*module)
        return fail(CL_OUT_OF_RESOURCES,
            "cannot load a kernel: %s. Set TMPDIR to a folder that has room and is not mounted "
            "noexec.",
            reason ? reason : dlerror());

    const cl_runtime **calls = dlsym(*module, "cl2cuda_runtime");
    if (calls)
        *calls = &runtime;
    pthread_once(&caught, catch_faults);
    return CL_SUCCESS;
}

static cl_int find(cl_device_id device, void *module, const char *symbol,
    const cl2cuda_signature *kernel, variant *found)
{
    char name[strlen(symbol) + sizeof "cl_run_"];
    snprintf(name, sizeof name, "cl_run_%s", symbol);
    found->entry.code = dlsym(module, name);
    found->largest_group = device->grouping.largest_group;
    found->local_bytes = kernel->local_bytes;
    return found->entry.code
        ? CL_SUCCESS
        : fail(CL_INVALID_PROGRAM_EXECUTABLE, "the compiled code lacks %s", name);
}

void cpu_hand_over(void *from_module, void *to_module, const char *symbol)
{
    char name[strlen(symbol) + sizeof "cl_code_"];
    snprintf(name, sizeof name, "cl_code_%s", symbol);
    cl_code *from = dlsym(from_module, name), *to = dlsym(to_module, name);
    if (from && to)
        __atomic_store_n(&from->successor, to, __ATOMIC_RELEASE);
}

static void unload(cl_device_id device, void *module) { (void)device, dlclose(module); }

static cl_int copy(cl_device_id device, void *stream, const box *given)
{
    (void)device, (void)stream;
    box own = merged(*given);
    for (size_t z = 0; z < own.size[2]; z++)
        for (size_t y = 0; y < own.size[1]; y++)
            memmove(own.to.start + z * own.to.slice + y * own.to.row,
                own.from.start + z * own.from.slice + y * own.from.row, own.size[0]);
    return CL_SUCCESS;
}

static cl_int fill(
    cl_device_id device, void *stream, char *to, size_t bytes, const void *pattern, size_t length)
{
    if (!repeats_every(1, pattern, length))
        return fill_by_doubling(device, stream, to, bytes, pattern, length);
    memset(to, *(const char *)pattern, bytes);
    return CL_SUCCESS;
}

static cl_int run(cl_device_id device, void *stream, const launch *job)
{
    (void)device, (void)stream;
    const cl2cuda_kernel *kernel = &job->signature->kernel;
    size_t bytes = sizeof job->extent;
    for (size_t k = 0; k < kernel->parameter_count; k++)
        bytes += kernel->parameters[k].size;
    char block[bytes];
    cl2cuda_pack(block, kernel, job->arguments, &job->extent);
    int status = ((kernel_function)job->variant->entry.code)(block);
    if (kernel->demands.traits & CL2CUDA_PRINTS)
        fflush(stdout);
    if (!status)
        return CL_SUCCESS;
    return fail(CL_OUT_OF_RESOURCES, "kernel '%s' %s", job->signature->name.data,
        faulted           ? "faulted. To find the line, launch it from Python with check=True."
            : status == 1 ? "ran out of memory for its local and private variables"
            : status == 3 ? "recursed too deeply"
                          : "was refused by its own code, for its sizes or its arguments");
}

const backend cpu_backend = {open_cpu, allocate, free_memory, load, find, unload, copy, fill, run};
