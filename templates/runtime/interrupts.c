// The library that Python loads beside its CPU kernels. It tells of the compiler, has the threads,
// and lets Ctrl-C stop a kernel that the main thread has launched.
//
// Python's own handler only notes a signal, for when the call returns. So ours stands before it,
// and sends each thread of the launch a second signal, from whose handler it jumps out of its work.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT: for the cores that the process may use
#endif
#include <signal.h>

#include "pool.h"

#define STOP_SIGNAL SIGURG  // ignored by default, so one that comes late does no harm

int cl_threads(void) { return (int)pool_size(); }

const char *cl_compiler(void) { return __VERSION__; }

#ifdef __clang__
const int cl_is_clang = 1;
#endif

// The interrupts that a launch lets pass: 1 while the program handles them in its own way.
volatile int cl_patience;

static pthread_t main_thread, threads[MOST_THREADS];
static atomic_int running, passing, interrupts, stopping, thread_count, entered[MOST_THREADS];
static struct sigaction first_interrupt, next_interrupt, next_stop;

// A thread uses these before a handler does, so the handler never makes the loader allocate them.
static _Thread_local jmp_buf *volatile resume_at;
static _Thread_local volatile int holding, own_slot;

static void stop_if_asked(void)
{
    jmp_buf *resume = resume_at;
    if (stopping && resume && !holding) {
        resume_at = NULL;
        _longjmp(*resume, 1);
    }
}

static void on_stop(int signal)
{
    (void)signal;
    stop_if_asked();
}

static void on_interrupt(int signal, siginfo_t *info, void *context)
{
    // A handler that was set after ours may pass the signal back to ours.
    int passed_back = passing++ > 0;
    const struct sigaction *next = passed_back ? &first_interrupt : &next_interrupt;
    if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(signal, info, context);
    else
        next->sa_handler(signal);
    passing--;
    if (passed_back || !running || interrupts++ != cl_patience)
        return;
    struct sigaction stop = {.sa_handler = on_stop, .sa_flags = SA_NODEFER};
    sigaction(STOP_SIGNAL, &stop, &next_stop);
    stopping = 1;
    for (int k = 0; k < MOST_THREADS; k++)
        if (entered[k])
            pthread_kill(threads[k], STOP_SIGNAL);
}

static int begin(void)
{
    struct sigaction found;
    if (!pthread_equal(pthread_self(), main_thread) || sigaction(SIGINT, NULL, &found))
        return 0;
    if (found.sa_handler == SIG_DFL || found.sa_handler == SIG_IGN)
        return 0;
    if (found.sa_sigaction != on_interrupt) {  // the program may set a handler at any time
        next_interrupt = found;
        if (!first_interrupt.sa_handler)
            first_interrupt = found;
        found.sa_sigaction = on_interrupt;
        found.sa_flags |= SA_SIGINFO;
        sigaddset(&found.sa_mask, STOP_SIGNAL);  // no jump out of this handler
        sigaction(SIGINT, &found, NULL);
    }
    atomic_store_explicit(&interrupts, 0, memory_order_relaxed);
    atomic_store_explicit(&thread_count, 0, memory_order_relaxed);
    atomic_store_explicit(&running, 1, memory_order_release);
    return 1;
}

static int stopped(void) { return stopping; }

static int end(void)
{
    running = 0;
    if (!stopping)
        return 0;
    sigaction(STOP_SIGNAL, &next_stop, NULL);
    stopping = 0;
    return 1;
}

static void enter(jmp_buf *resume)
{
    own_slot = thread_count++ % MOST_THREADS;
    threads[own_slot] = pthread_self();
    resume_at = resume;
    entered[own_slot] = 1;
    stop_if_asked();
}

static void leave(void)
{
    resume_at = NULL;
    atomic_store_explicit(&entered[own_slot], 0, memory_order_release);
}

static void hold(int held)
{
    holding += held ? 1 : -1;
    stop_if_asked();
}

static const stop_hooks hooks = {begin, stopped, end, enter, leave, hold};

// `thread` is the one that Python runs signal handlers on.
const cl_runtime *cl_connect(pthread_t thread)
{
    static const cl_runtime runtime = {pool_run, hold};
    main_thread = thread;
    return &runtime;
}
