// Compiles modules while the application goes on, as toolchain/background.py does: a few threads
// each feed a worker of their own. Everything here needs the lock.

#include <sched.h>
#include <stdio.h>
#include <time.h>

#include "compiler.h"

enum { IDLE_SECONDS = 30, NANOSECONDS = 1000000000 };

static struct {
    compilation *first, *running[CL2CUDA_RIVALS];
    bool taken[CL2CUDA_RIVALS];  // by a thread
    size_t waiting, idle;
    cl_device_id early;  // new threads start their workers at once, for this device
    pthread_cond_t changed;
} pool = {.changed = PTHREAD_COND_INITIALIZER};

static size_t spare_cores(void)
{
    static size_t cores;
    cpu_set_t allowed;
    if (!cores) {
        cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
        char line[64] = "", *rest;
        FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");  // a container's quota, and its period
        if (file && !fgets(line, sizeof line, file))
            line[0] = 0;
        if (file)
            fclose(file);
        size_t quota = strtoul(line, &rest, 10), period = strtoul(rest, NULL, 10);
        if (quota && period)
            cores = cl2cuda_min(cores, (quota + period - 1) / period);
    }
    return cores - 1;
}

static void take_out(const compilation *given)
{
    compilation **link = &pool.first;
    while (*link != given)
        link = &(*link)->next;
    *link = given->next, pool.waiting--;
}

static compilation *next_job(void)
{
    cl_ulong limit = nanoseconds() + (cl_ulong)IDLE_SECONDS * NANOSECONDS;
    for (cl_ulong now; (now = nanoseconds()) < limit || pool.first;) {
        compilation *found = pool.first;
        if (found && found->start <= now) {
            take_out(found);
            return found;
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        cl_ulong wait = (cl_ulong)until.tv_nsec + (found ? found->start : limit) - now;
        until.tv_sec += (time_t)(wait / NANOSECONDS), until.tv_nsec = (long)(wait % NANOSECONDS);
        await_until(&pool.changed, &until);
    }
    return NULL;
}

static void *serve(void *taken)
{
    size_t place = (size_t)((bool *)taken - pool.taken);
    LOCKED;
    cl_device_id early = pool.early;
    unlock();
    if (early)
        start_background_worker(place, early->architecture);
    lock();
    for (compilation *own; (own = pool.running[place] = next_job());) {
        own->started = true, pool.idle--;
        unlock();
        bytes result = fetch(own->key);
        if (!result.data)
            result = ask_in_background(place, own->architecture, &own->request);
        lock();
        own->result = result, own->ended = true, pool.running[place] = NULL, pool.idle++;
        pthread_cond_broadcast(&pool.changed);
        if (own->owner)
            own->on_end(own);
        else
            free_job(own);
    }
    pool.idle--, pool.taken[place] = false;
    stop_background_worker(place);
    return NULL;
}

// Returns whether there is any.
static bool add_thread(void)
{
    bool any = false, added = false;
    size_t most = cl2cuda_min(CL2CUDA_RIVALS, spare_cores());
    for (size_t k = 0; k < (most ? most : 1); k++) {
        if (!pool.taken[k] && !added)
            pool.idle += added = pool.taken[k] = start_thread(serve, &pool.taken[k]);
        any |= pool.taken[k];
    }
    return any;
}

bool is_background_free(void) { return spare_cores() >= CL2CUDA_RIVALS && !pool.first; }

void start_early(cl_device_id device)
{
    for (size_t k = 0; k < (device->gpu ? CL2CUDA_RIVALS : 1) && is_background_free(); k++)
        if (!pool.taken[k])
            pool.early = device, add_thread();
}

compilation *submit_job(
    const wish *wanted, double delay, void (*on_end)(compilation *), void *owner)
{
    compilation *made = pool.waiting < pool.idle || add_thread() ? calloc(1, sizeof *made) : NULL;
    if (!made)
        return NULL;
    name_module(made->key, wanted);
    made->request = module_request(wanted);
    made->architecture = wanted->device->architecture;
    made->start = nanoseconds() + (cl_ulong)(delay * NANOSECONDS);
    made->on_end = on_end, made->owner = owner;
    compilation **link = &pool.first;  // a successor gains more than any rival
    while (*link && wanted->choice != CL2CUDA_UNTUNED)
        link = &(*link)->next;
    made->next = *link, *link = made, pool.waiting++;
    pthread_cond_broadcast(&pool.changed);
    return made;
}

void await_job(compilation *given)
{
    if (!given->started) {  // before all that nobody waits for
        take_out(given);
        given->next = pool.first, pool.first = given, pool.waiting++;
    }
    await(&pool.changed);
}

void free_job(compilation *given)
{
    if (!given)
        return;
    given->owner = NULL;
    if (given->started && !given->ended)
        return;  // its thread will
    if (!given->started)
        take_out(given);
    free(given->request.data), free(given->result.data), free(given);
}

bytes take_result(compilation **given)
{
    bytes result = {NULL, 0};
    if (*given)
        result = (*given)->result, (*given)->result.data = NULL;
    free_job(*given), *given = NULL;
    return result;
}

// They fail in the child.
void forget_jobs(void)
{
    for (compilation *each = pool.first; each; each = each->next)
        each->started = each->ended = true;
    for (size_t k = 0; k < CL2CUDA_RIVALS; k++)
        if (pool.running[k])
            pool.running[k]->ended = true;
    pool = (__typeof__(pool)){.changed = PTHREAD_COND_INITIALIZER};
}
