// The threads that run the kernels which Python or the OpenCL platform has loaded.
//
// The thread that launches offers its launch in a slot, and starts on the groups at once. Others
// join in if they come in time, and it waits only for those that did. An OpenMP team waits for
// every member, which takes a whole time slice where another program has that member's core.

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <time.h>

#include "cores.h"
#include "groups.h"
#include "shares.h"

// What lets Ctrl-C or a fault stop a kernel, even inside a loop that never ends.
typedef struct {
    // By the thread that launches, around the launch. `begin` says whether this launch can be
    // stopped; if so, `stopped` says whether it has been, and so does `end`.
    int (*begin)(void), (*stopped)(void), (*end)(void);
    // By each thread of such a launch. Between the two, it may be sent back to `resume`.
    void (*enter)(jmp_buf *resume), (*leave)(void);
    // Puts that off while the thread holds a lock.
    void (*hold)(int held);
} stop_hooks;

static const stop_hooks hooks;  // the file that includes this one defines them

// Posting a semaphore never waits for a sleeper to run, as signalling a condition variable may.
#ifdef __APPLE__
#include <dispatch/dispatch.h>
typedef dispatch_semaphore_t semaphore;
#define sem_init(own, shared, value) (*(own) = dispatch_semaphore_create(value))
#define sem_post(own) dispatch_semaphore_signal(*(own))
#define sem_wait(own) dispatch_semaphore_wait(*(own), DISPATCH_TIME_FOREVER)
#else
#include <semaphore.h>
typedef sem_t semaphore;
#endif

enum {
    MOST_THREADS = 4096,
    SLOTS = 8,  // launches that get help at one time
    STACK_BYTES = 8 << 20,
    GAP_NANOSECONDS = 30000,  // more than lies between two launches of a loop in Python
    IDLE_NANOSECONDS = 2000000,  // before a thread sleeps; meanwhile any other may have its core
    WAIT_NANOSECONDS = 200000,  // before one that launched sleeps: several times a waking
    OPEN = 1 << 30,  // in a slot's state: threads may join
    AWAITED = 1 << 29,  // the last to leave must wake the thread that launched
    MEMBERS = AWAITED - 1,
    STOPPED = 5,  // the result of a launch
};

static struct {
    _Alignas(64) atomic_int states[SLOTS];
    _Alignas(64) _Atomic(struct cl_launch *) launches[SLOTS];
    atomic_int sleepers, started, retiring;
    semaphore offered, left[SLOTS];
    atomic_size_t thread_count, numbered;
    pthread_t threads[MOST_THREADS];
} pool;

// As OpenMP counts them.
static size_t pool_size(void)
{
    static atomic_size_t known;
    if (known)
        return known;
    const char *chosen = getenv("OMP_NUM_THREADS");
    long count = chosen ? strtol(chosen, NULL, 10) : 0;
    if (count < 1)
        count = usable_cores(NULL);
    known = count < 1 ? 1 : count > MOST_THREADS ? MOST_THREADS : (size_t)count;
    return known;
}

static long long pool_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void pool_sleep(semaphore *until)
{
    while (sem_wait(until) && errno == EINTR) {
    }
}

// Takes one off the sleepers, if there is any. Whoever gets true owes that one its waking.
static bool pool_claim_sleeper(void)
{
    int count = pool.sleepers;
    while (count && !atomic_compare_exchange_weak(&pool.sleepers, &count, count - 1)) {
    }
    return count;
}

static void pool_wake(int count)
{
    while (count-- && pool_claim_sleeper())
        sem_post(&pool.offered);
}

static int has_successor(struct cl_launch *launch)
{
    const cl_code *next = __atomic_load_n(&launch->code->successor, __ATOMIC_ACQUIRE);
    return next && !next->lanes == !launch->code->lanes;  // it must take these very groups
}

static void pool_work(struct cl_launch *launch, size_t thread)
{
    cl_work(launch, thread, launch->code->expects_successor ? has_successor : NULL);
}

static int pool_open_slot(void)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (pool.states[slot] & OPEN)
            return slot;
    return -1;
}

static void pool_join(int slot, size_t thread)
{
    atomic_int *state = &pool.states[slot];
    for (int seen = *state; !(seen & OPEN && atomic_compare_exchange_weak(state, &seen, seen + 1));)
        if (!(seen & OPEN))
            return;
    pool_wake(2);  // so the launching thread pays for one, and all are soon awake
    pool_work(pool.launches[slot], thread);
    if (*state & OPEN)
        *state &= ~OPEN;
    if (atomic_fetch_sub(state, 1) == AWAITED + 1)
        sem_post(&pool.left[slot]);
}

static void *pool_serve(void *unused)
{
    size_t thread = ++pool.numbered;
    for (long long busy = pool_clock(); !pool.retiring;) {
        int slot = pool_open_slot();
        if (slot >= 0) {
            pool_join(slot, thread);
        } else if (pool_clock() - busy < IDLE_NANOSECONDS) {
            if (pool_clock() - busy > GAP_NANOSECONDS)
                sched_yield();  // if it must give up its core, now is the time: it holds no group
            continue;
        } else {
            pool.sleepers++;
            if (!((pool_open_slot() >= 0 || pool.retiring) && pool_claim_sleeper()))
                pool_sleep(&pool.offered);
        }
        busy = pool_clock();
    }
    return unused;
}

static void pool_start(void)
{
    pthread_attr_t attributes;
    size_t bytes;
    if (pool.started || atomic_exchange(&pool.started, 1) || pthread_attr_init(&attributes))
        return;
    if (!pthread_attr_getstacksize(&attributes, &bytes) && bytes < STACK_BYTES)
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
    usable_cores(&attributes);
    pool.numbered = 0;
    while (pool.thread_count + 1 < pool_size()
        && !pthread_create(&pool.threads[pool.thread_count], &attributes, pool_serve, NULL))
        pool.thread_count++;
    pthread_attr_destroy(&attributes);
}

// Before a fork, since Python warns of one with threads. They stay if they may be in a kernel.
static void pool_retire(void)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (pool.launches[slot])
            return;
    if (!pool.started || atomic_exchange(&pool.retiring, 1))
        return;
    pool_wake(MOST_THREADS);
    while (pool.thread_count)
        pthread_join(pool.threads[--pool.thread_count], NULL);
    pool.retiring = 0;
    pool.started = 0;
}

// Also for a forked child, which has no thread but the one that forked.
static void pool_reset(void)
{
    pool.sleepers = pool.started = pool.retiring = 0;
    pool.thread_count = 0;
    sem_init(&pool.offered, 0, 0);
    for (int slot = 0; slot < SLOTS; slot++) {
        pool.states[slot] = 0;
        pool.launches[slot] = NULL;
        sem_init(&pool.left[slot], 0, 0);
    }
}

static void pool_create(void)
{
    pool_reset();
    pthread_atfork(pool_retire, NULL, pool_reset);
}

// Returns the slot, or -1 if the launch gets no help.
static int pool_offer(struct cl_launch *launch)
{
    static pthread_once_t created = PTHREAD_ONCE_INIT;
    if (launch->groups < 2 || launch->threads < 2)
        return -1;
    pthread_once(&created, pool_create);
    for (int slot = 0; slot < SLOTS; slot++) {
        struct cl_launch *none = NULL;
        if (atomic_compare_exchange_strong(&pool.launches[slot], &none, launch)) {
            pool.states[slot] = OPEN;
            pool_start();
            pool_wake(1);
            return slot;
        }
    }
    return -1;
}

// Waits for the threads that joined. It ends up asleep, so that one which lost its core gets this.
static void pool_withdraw(int slot)
{
    atomic_int *state = &pool.states[slot];
    if (atomic_fetch_and(state, ~OPEN) & MEMBERS) {
        for (long long start = pool_clock(); *state && pool_clock() - start < WAIT_NANOSECONDS;) {
        }
        if (*state && atomic_fetch_or(state, AWAITED) & MEMBERS)
            pool_sleep(&pool.left[slot]);
    }
    pool.launches[slot] = NULL;
}

static void take_shares_stoppably(cl_item *item, cl_pause pause)
{
    jmp_buf resume;
    if (!_setjmp(resume)) {
        hooks.enter(&resume);
        cl_take_shares(item, pause);
    }
    hooks.leave();
}

static int pool_run(const cl_code *code, const void *block)
{
    const cl_code *successor = __atomic_load_n(&code->successor, __ATOMIC_ACQUIRE);
    code = successor ? successor : code;
    struct cl_launch launch;
    size_t starts[code->local_count + 1];
    struct cl_part parts[cl_most_parts];
    cl_begin(&launch, parts, code, block, pool_size());
    bool stoppable = hooks.begin();
    if (stoppable) {
        launch.take_shares = take_shares_stoppably;
        launch.hold = hooks.hold;
    }
    do {
        cl_lay_out(&launch, code, starts);
        int slot = pool_offer(&launch);
        pool_work(&launch, 0);
        if (slot >= 0)
            pool_withdraw(slot);
        code = has_successor(&launch) ? code->successor : NULL;
    } while (
        code && !launch.too_deep && cl_has_groups_left(&launch) && !(stoppable && hooks.stopped()));
    int result = cl_end(&launch);
    return stoppable && hooks.end() ? STOPPED : result;
}
