// What every OpenCL object has, and the one lock that guards them all.
//
// An object lives while the application has a reference to it or we have a hold on it. Handles are
// looked up before they are read, so a stale or wild one is an error code.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum {
    PLATFORM,
    DEVICE,
    CONTEXT,
    QUEUE,
    MEMORY,
    SAMPLER,
    PROGRAM,
    BUILD,
    KERNEL,
    EVENT,
    KINDS
} kind;

typedef void (*farewell)(void *object, void *data);

typedef struct object {
    const void *dispatch;  // the loader reads this
    kind kind;
    cl_uint references;
    size_t holds;
    size_t serial;  // tells it from an earlier object at the same address
    cl_context context;  // held, if it has one
    void (*destroy)(void *self);  // runs without the lock
    struct farewell_list *farewells;
    struct object *next;
} object;

void lock(void);
void unlock(void);  // also destroys the objects that have died since `lock`
void await(pthread_cond_t *condition);  // may return at any time
bool await_until(pthread_cond_t *condition, const struct timespec *limit);  // false once it is past
cl_ulong nanoseconds(void);

// News that is often due sooner than a sleeping thread can be woken. Both need the lock.
typedef struct {
    atomic_size_t count;
    int core;  // that the latest came from
} news;
void post_news(news *);
void linger(const news *);  // lets go of the lock, and spins for a moment or until there is more

// Holds the lock to the end of the block.
#define LOCKED __attribute__((cleanup(unlock_at_exit), unused)) int locked = (lock(), 0)
static inline void unlock_at_exit(const int *locked) { (void)locked, unlock(); }

// These need the lock. A new object is zeroed, and has one reference.
void *create(kind kind, size_t bytes, cl_context context, void (*destroy)(void *self));
bool is(const void *handle, kind kind);
void *hold(void *object);  // both take NULL
void drop(void *object);
void disown(void *object);  // turns a new object's reference into a hold

// These take the lock, and return `invalid` for a bad handle.
cl_int retain(void *handle, kind kind, cl_int invalid);
cl_int release(void *handle, kind kind, cl_int invalid);
cl_int add_farewell(void *handle, kind kind, cl_int invalid, farewell call, void *data);
void say_farewell(void *object);  // for `destroy`: calls them, the latest first

// A thread of ours, which takes none of the application's signals.
bool start_thread(void *(*run)(void *), void *argument);

// For functions that return an object.
static inline void *give(void *made, cl_int *error, cl_int code)
{
    if (error)
        *error = code;
    return made;
}
static inline void *refuse(cl_int *error, cl_int code) { return give(NULL, error, code); }

static inline bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

void *duplicate(const void *bytes, size_t size);  // with a zero after them; NULL if out of memory

// Each clGet*Info is a table of these rows, in a switch. They use its `size`, `value` and
// `size_ret`.
#define QUERY cl_uint name, size_t size, void *value, size_t *size_ret
#define ROW(name, type, ...) \
    case name: \
        return answer(size, value, size_ret, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define LIST(name, items, count) \
    case name: \
        return answer(size, value, size_ret, items, (count) * sizeof *(items))
#define TEXT(name, text) \
    case name: \
        return answer_text(size, value, size_ret, text)
#define NONE(name) \
    case name: \
        return answer(size, value, size_ret, NULL, 0)
cl_int answer(size_t size, void *value, size_t *size_ret, const void *bytes, size_t count);
cl_int answer_text(size_t size, void *value, size_t *size_ret, const char *text);
