#include "objects.h"

#include <sched.h>
#include <signal.h>
#include <time.h>

enum {
    BUCKETS = 1 << 14,
    // A loader reads a handle before we see it, so a dead object's memory is kept for another of
    // its kind. So many wait first, so that a stale handle is not soon a valid one.
    QUARANTINE = 64,
    LINGER_NANOSECONDS = 30000,  // about what it takes to wake a thread on an idle core
    THREAD_STACK = 16 << 20  // kernels of the CPU run on it
};

struct farewell_list {
    farewell call;
    void *data;
    struct farewell_list *earlier;
};

extern const void *const dispatch_table[];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static object *living[BUCKETS], *dying;
static struct {
    object *first, *last;
    size_t count;
} spare[KINDS];
static size_t serial;

static object **bucket(const void *handle) { return &living[(size_t)handle / 16 % (BUCKETS - 1)]; }

void lock(void) { pthread_mutex_lock(&mutex); }

static void bury(void)
{
    while (dying) {
        object *dead = dying;
        dying = NULL;
        pthread_mutex_unlock(&mutex);
        for (object *each = dead; each; each = each->next)
            each->destroy(each);
        pthread_mutex_lock(&mutex);
        for (object *next; dead; dead = next) {
            next = dead->next, dead->next = NULL;
            drop(dead->context);
            *(spare[dead->kind].count++ ? &spare[dead->kind].last->next
                                        : &spare[dead->kind].first) = dead;
            spare[dead->kind].last = dead;
        }
    }
}

void unlock(void)
{
    bury();
    pthread_mutex_unlock(&mutex);
}

void await(pthread_cond_t *condition)
{
    if (dying)
        bury();
    else
        pthread_cond_wait(condition, &mutex);
}

bool await_until(pthread_cond_t *condition, const struct timespec *limit)
{
    return !pthread_cond_timedwait(condition, &mutex, limit);
}

cl_ulong nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
}

void post_news(news *given)
{
    given->core = sched_getcpu();
    given->count++;
}

void linger(const news *awaited)
{
    if (awaited->core == sched_getcpu())  // spinning would keep the sender from running
        return;
    size_t seen = awaited->count;
    unlock();
    for (cl_ulong start = nanoseconds(); nanoseconds() - start < LINGER_NANOSECONDS;)
        if (awaited->count != seen && !pthread_mutex_trylock(&mutex))
            return;
    lock();
}

void *create(kind kind, size_t bytes, cl_context context, void (*destroy)(void *self))
{
    object *made = spare[kind].count > QUARANTINE ? spare[kind].first : NULL;
    if (made)
        spare[kind].first = made->next, spare[kind].count--;
    else if (!(made = malloc(bytes)))
        return NULL;
    memset(made + 1, 0, bytes - sizeof *made);
    *made =
        (object){dispatch_table, kind, 1, 0, ++serial, hold(context), destroy, NULL, *bucket(made)};
    return *bucket(made) = made;
}

bool is(const void *handle, kind kind)
{
    const object *found = *bucket(handle);
    while (found && found != handle)
        found = found->next;
    return found && found->kind == kind;
}

static void end_if_unused(object *self)
{
    if (self->references || self->holds)
        return;
    object **link = bucket(self);
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    self->next = dying, dying = self;
}

void *hold(void *handle)
{
    if (handle)
        ((object *)handle)->holds++;
    return handle;
}

void drop(void *handle)
{
    if (handle) {
        ((object *)handle)->holds--;
        end_if_unused(handle);
    }
}

void disown(void *handle) { ((object *)hold(handle))->references--; }

cl_int retain(void *handle, kind kind, cl_int invalid)
{
    LOCKED;
    if (!is(handle, kind))
        return invalid;
    ((object *)handle)->references++;
    return CL_SUCCESS;
}

cl_int release(void *handle, kind kind, cl_int invalid)
{
    LOCKED;
    if (!is(handle, kind) || !((object *)handle)->references)
        return invalid;
    ((object *)handle)->references--;
    end_if_unused(handle);
    return CL_SUCCESS;
}

cl_int add_farewell(void *handle, kind kind, cl_int invalid, farewell call, void *data)
{
    LOCKED;
    if (!is(handle, kind))
        return invalid;
    if (!call)
        return CL_INVALID_VALUE;
    struct farewell_list added = {call, data, ((object *)handle)->farewells};
    struct farewell_list *kept = duplicate(&added, sizeof added);
    if (!kept)
        return CL_OUT_OF_HOST_MEMORY;
    ((object *)handle)->farewells = kept;
    return CL_SUCCESS;
}

void say_farewell(void *handle)
{
    for (struct farewell_list *each = ((object *)handle)->farewells, *earlier; each;
         each = earlier) {
        earlier = each->earlier;
        each->call(handle, each->data);
        free(each);
    }
}

bool start_thread(void *(*run)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t k = 0; k < COUNT(faults); k++)
        sigdelset(&blocked, faults[k]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failed = pthread_create(&thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return !failed;
}

void *duplicate(const void *bytes, size_t size)
{
    char *copy = size < SIZE_MAX ? malloc(size + 1) : NULL;
    if (copy && size)
        memcpy(copy, bytes, size);
    if (copy)
        copy[size] = 0;
    return copy;
}

cl_int answer(size_t size, void *value, size_t *size_ret, const void *bytes, size_t count)
{
    if (value && size < count)
        return CL_INVALID_VALUE;
    if (value && count)
        memcpy(value, bytes, count);
    if (size_ret)
        *size_ret = count;
    return CL_SUCCESS;
}

cl_int answer_text(size_t size, void *value, size_t *size_ret, const char *text)
{
    return answer(size, value, size_ret, text ? text : "", text ? strlen(text) + 1 : 1);
}
