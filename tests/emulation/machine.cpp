// A GPU of one multiprocessor, for x86-64 Linux. Blocks run one after another, and the threads of
// a block are fibers that switch at barriers, warp functions, atomics, fences and volatile accesses.
//
// Where CUDA promises nothing, it is as unkind as it can be: warps and lanes run in any order,
// `__activemask()` splits warps, and fresh memory holds junk. The choices are the same in each run.
#include "machine.h"

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <random>
#include <sys/mman.h>
#include <unordered_map>
#include <utility>
#include <vector>
#include <xmmintrin.h>

using namespace __machine;

enum Status { INVALID_VALUE = 1, BAD_ADDRESS = 700, TIMEOUT = 702, MISALIGNED = 716, FAILED = 719 };

constexpr int MOST_THREADS = 1024, DEFAULT_SHARED = 48 << 10, JUNK = 0xa5;
constexpr Word PAGE = 4096, MEMORY = 64ull << 30;
constexpr Word STACK = (1 << 20) + 320;  // not a power of two, so that stacks share no cache sets
constexpr int SPIN_SECONDS = 60;         // of CPU time, for threads that wait for each other
constexpr int ROUNDS_PER_TURN = 64;      // how far one warp may get ahead of the next
constexpr unsigned int FLUSH_DENORMALS = 0x8040;  // in MXCSR

extern "C" {
uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
unsigned int emulated_ends;  // unless 0, only so many blocks at each end of a row run
alignas(1024) char emulated_dynamic_shared[1 << 20];  // with room to catch accesses past its end
}

static std::recursive_mutex lock;
static const Kernel *kernel;  // the one that is running
static Word dynamic_bytes;
static std::minstd_rand chance;

static char *reserve(Word bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) abort();
    return (char *)start;
}

static bool within(const void *p, const void *start, Word bytes) { return (Word)p - (Word)start < bytes; }

// Faults. As on a GPU, the next wait reports them; unlike there, later launches work.

static sigjmp_buf escape;
static int pending;
static char message[600];

void __machine::emulated_fault(int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(message, sizeof message / 2, format, values);
    length = std::min<int>(length, sizeof message / 2 - 1);
    snprintf(message + length, sizeof message - length, ", in %s, block (%u, %u, %u), thread (%u, %u, %u)",
        kernel->name, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    pending = status;
    siglongjmp(escape, 1);
}

int __machine::emulated_synchronize()
{
    std::lock_guard held(lock);
    return std::exchange(pending, 0);
}

const char *__machine::emulated_message() { return message; }

static void on_signal(int number, siginfo_t *facts, void *context)
{
    if (number == SIGSEGV && facts->si_code == SI_KERNEL)  // as `movaps` gives, to copy a vector
        emulated_fault(MISALIGNED, "a misaligned access, or a wild pointer");
    if (number != SIGFPE)
        emulated_fault(BAD_ADDRESS, "%s at %p", strsignal(number), facts->si_addr);
    // A GPU divides by zero without a trap, so step over the `div`.
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    auto *code = (const unsigned char *)registers[REG_RIP];
    while ((*code++ & 0xfe) != 0xf6) {}
    int mode = *code >> 6, base = *code++ & 7;
    if (mode != 3 && base == 4) base = *code++ & 7;
    registers[REG_RIP] = (greg_t)code + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
    registers[REG_RAX] = -1;
}

// Global memory. A page that belongs to no allocation lies between any two.

static char *const memory = reserve(MEMORY);
static char **const end_for_page = (char **)reserve(MEMORY / PAGE * sizeof(char *));
static auto &allocations = *new std::map<char *, Word>;  // outlives the threads of a process that exits

static Word whole_pages(Word bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static void mark(char *start, Word bytes, char *end)
{
    std::fill_n(end_for_page + (start - memory) / PAGE, whole_pages(bytes) / PAGE, end);
}

void *__machine::emulated_allocate(Word bytes)
{
    std::lock_guard held(lock);
    if (bytes > MEMORY / 4) return nullptr;
    char *start = memory + PAGE;
    for (auto [other, size] : allocations) {
        if (start + whole_pages(bytes) + PAGE <= other) break;
        start = other + whole_pages(size) + PAGE;
    }
    if (start + bytes >= memory + MEMORY) return nullptr;
    allocations[start] = bytes;
    mark(start, bytes, start + bytes);
    return memset(start, JUNK, std::min(bytes, 1ull << 24));
}

void __machine::emulated_free(void *p)
{
    std::lock_guard held(lock);
    Word bytes = allocations.extract((char *)p).mapped();
    mark((char *)p, bytes, nullptr);
    if (bytes > 1 << 20) madvise(p, whole_pages(bytes), MADV_DONTNEED);
}

bool __machine::emulated_owns(const void *p) { return within(p, memory, MEMORY); }

static inline void check(const void *p, int size)
{
    if (within(p, memory, MEMORY)) {
        if ((char *)p + size > end_for_page[((char *)p - memory) / PAGE] && kernel)
            emulated_fault(BAD_ADDRESS, "an access of %d bytes outside any allocation", size);
    } else if (within(p, emulated_dynamic_shared, sizeof emulated_dynamic_shared)) {
        if ((char *)p + size > emulated_dynamic_shared + dynamic_bytes)
            emulated_fault(BAD_ADDRESS, "an access past the %llu bytes of dynamic shared memory", dynamic_bytes);
    }
}

// Threads

enum State { READY, IN_WARP_FUNCTION, ASKING_ACTIVE, AT_BARRIER, DONE };

struct Thread {
    State state;
    uint3 index;
    char *stack;
    void *resume;
    Collective collective;
    unsigned int mask;
    Word value;
    Meeting met;
};

static Thread threads[MOST_THREADS], *current;
static char *const stacks = reserve(MOST_THREADS * STACK);
static auto &free_stacks = *new std::vector<char *>;
static void *scheduler, **arguments;
static Votes votes;

__attribute__((naked, noinline)) static void switch_stacks(void **save, void *resume)
{
    asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %rax; jmp *%rax");
}

static void wait(State state)
{
    current->state = state;
    switch_stacks(&current->resume, scheduler);
}

static void thread_main()
{
    kernel->call(arguments);
    free_stacks.push_back(current->stack);
    wait(DONE);
}

static void resume(Thread &thread)
{
    if (!thread.stack) {
        thread.stack = free_stacks.back();
        free_stacks.pop_back();
        void **top = (void **)(thread.stack + STACK) - 2;
        *top = (void *)thread_main;
        thread.resume = top - 6;  // the registers that `switch_stacks` pops
    }
    current = &thread, threadIdx = thread.index;
    switch_stacks(&scheduler, thread.resume);
}

unsigned int __machine::emulated_lane() { return (current - threads) % 32; }

void __machine::emulated_yield()
{
    if (kernel) wait(READY);
}

const Meeting &__machine::emulated_meet(Collective collective, unsigned int mask, Word value)
{
    if (!(mask >> emulated_lane() & 1))
        emulated_fault(FAILED, "the mask %#x leaves out the lane that gives it", mask);
    current->collective = collective, current->mask = mask, current->value = value;
    wait(IN_WARP_FUNCTION);
    return current->met;
}

unsigned int __machine::emulated_active_lanes()
{
    current->value = (Word)__builtin_return_address(0);
    wait(ASKING_ACTIVE);
    return current->mask;
}

Votes __machine::emulated_barrier(int vote)
{
    current->value = vote != 0;
    wait(AT_BARRIER);
    return votes;
}

Space __machine::emulated_space(const void *p)
{
    if (within(p, stacks, MOST_THREADS * STACK)) return PRIVATE;
    bool shared = within(p, emulated_dynamic_shared, sizeof emulated_dynamic_shared)
        || within(p, kernel->shared_start, kernel->shared_end - kernel->shared_start);
    return shared ? SHARED : GLOBAL;
}

void __machine::emulated_atomic(const void *p, int size)
{
    if ((Word)p % size) emulated_fault(MISALIGNED, "a misaligned atomic");
    if (emulated_space(p) == PRIVATE) emulated_fault(BAD_ADDRESS, "an atomic on private memory");
    check(p, size);
    wait(READY);
}

// `__restrict__` also lets a compiler carry a value across a barrier. So a thread must not read
// through such a parameter what another thread of its block stored before one.
static struct Stores {
    std::vector<char *> restricted;  // the ends of those parameters' allocations
    std::vector<std::pair<const void *, Thread *>> recent;
    std::unordered_map<const void *, Thread *> before_barrier;
} &stores = *new Stores;

static inline void note_write(const void *p)
{
    if (!kernel || !within(p, memory, MEMORY)) return;
    char *end = end_for_page[((char *)p - memory) / PAGE];
    if (std::count(stores.restricted.begin(), stores.restricted.end(), end)) stores.recent.push_back({p, current});
}

static inline void note_read(const void *p)
{
    if (stores.before_barrier.empty() || !kernel) return;
    if (auto found = stores.before_barrier.find(p); found != stores.before_barrier.end() && found->second != current)
        emulated_fault(FAILED, "a __restrict__ parameter passes a value between threads");
}

// A warp function ends when each lane of its mask has exited, or gives it the same mask.
static void try_to_meet(Thread *warp, int lanes, const Thread &one)
{
    Meeting meeting = {};
    for (int lane = 0; lane < lanes; lane++) {
        Thread &other = warp[lane];
        if (!(one.mask >> lane & 1) || other.state == DONE) continue;
        if (other.state != IN_WARP_FUNCTION || other.collective != one.collective || other.mask != one.mask) return;
        meeting.lanes |= 1u << lane;
    }
    for (int lane = 0; lane < 32; lane++)
        meeting.values[lane] = meeting.lanes >> lane & 1 ? warp[lane].value : 0xa5a5a5a5a5a5a5a5;
    for (int lane = 0; lane < lanes; lane++)
        if (meeting.lanes >> lane & 1) warp[lane].met = meeting, warp[lane].state = READY;
}

// Of the lanes that ask at the same place, all or any part may count as converged.
static void converge(Thread *warp, int lanes, const Thread &one)
{
    unsigned int chosen = chance() % 2 ? ~0u : chance() << 8 ^ chance(), mask = 0;
    chosen |= 1u << (&one - warp);
    for (int lane = 0; lane < lanes; lane++)
        if (warp[lane].state == ASKING_ACTIVE && warp[lane].value == one.value) mask |= chosen & 1u << lane;
    for (int lane = 0; lane < lanes; lane++)
        if (mask >> lane & 1) warp[lane].mask = mask, warp[lane].state = READY;
}

// Gives each lane that can run one step. False if none could.
static bool run_round(Thread *warp, int lanes, bool backwards)
{
    bool ran = false;
    for (int k = 0; k < lanes; k++)
        if (Thread &thread = warp[backwards ? lanes - 1 - k : k]; thread.state == READY) resume(thread), ran = true;
    for (int lane = 0; ran && lane < lanes; lane++) {
        if (warp[lane].state == IN_WARP_FUNCTION) try_to_meet(warp, lanes, warp[lane]);
        if (warp[lane].state == ASKING_ACTIVE) converge(warp, lanes, warp[lane]);
    }
    return ran;
}

// When no thread can run. False if all have exited.
static bool release_barrier(int count)
{
    votes = {};
    for (Thread *thread = threads; thread < threads + count; thread++) {
        if (thread->state == IN_WARP_FUNCTION) {
            threadIdx = thread->index;
            emulated_fault(TIMEOUT, "deadlock: not all lanes of the mask %#x reach a warp function with it", thread->mask);
        }
        if (thread->state == AT_BARRIER) votes.present++, votes.in_favour += thread->value, thread->state = READY;
    }
    if (!votes.present) return false;
    for (auto [p, thread] : std::exchange(stores.recent, {})) stores.before_barrier[p] = thread;
    return true;
}

static void run_block()
{
    memset(kernel->shared_start, JUNK, kernel->shared_end - kernel->shared_start);
    memset(emulated_dynamic_shared, JUNK, dynamic_bytes);
    stores.recent.clear();
    if (!stores.before_barrier.empty()) stores.before_barrier = {};
    int count = 0, order[MOST_THREADS / 32];
    for (unsigned int z = 0; z < blockDim.z; z++)
        for (unsigned int y = 0; y < blockDim.y; y++)
            for (unsigned int x = 0; x < blockDim.x; x++, count++)
                threads[count].state = READY, threads[count].index = {x, y, z}, threads[count].stack = nullptr;
    int warps = (count + 31) / 32;
    for (int k = 0; k < warps; k++) order[k] = k;
    clock_t deadline = 0;
    for (Word turn = 1;; turn++) {
        if (!kernel->prints) std::shuffle(order, order + warps, chance);
        bool ran = false, backwards = !kernel->prints && chance() % 2;
        for (int k = 0; k < warps; k++) {
            int first = order[k] * 32, lanes = std::min(32, count - first);
            for (int round = 0; round < ROUNDS_PER_TURN && run_round(threads + first, lanes, backwards); round++)
                ran = true;
        }
        if (!ran && !release_barrier(count)) return;
        if (turn % 1024) continue;
        if (!deadline) deadline = clock() + SPIN_SECONDS * CLOCKS_PER_SEC;
        if (clock() > deadline) emulated_fault(TIMEOUT, "the block does not end");
    }
}

static void run_grid()
{
    static char *const signal_stack = reserve(1 << 20);
    constexpr int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction ours = {}, theirs[4];
    ours.sa_sigaction = on_signal, ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
    stack_t our_stack = {signal_stack, 0, 1 << 20}, their_stack;
    sigaltstack(&our_stack, &their_stack);
    for (int k = 0; k < 4; k++) sigaction(signals[k], &ours, &theirs[k]);
    unsigned int control = _mm_getcsr();
    _mm_setcsr(kernel->flushes_denormals ? control | FLUSH_DENORMALS : control);
    free_stacks.clear();
    for (int k = 0; k < MOST_THREADS; k++) free_stacks.push_back(stacks + k * STACK);

    if (!sigsetjmp(escape, 1))
        for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
            for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
                for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
                    if (emulated_ends && blockIdx.x == emulated_ends)
                        blockIdx.x = std::max(blockIdx.x, gridDim.x - emulated_ends);
                    run_block();
                }

    _mm_setcsr(control);
    for (int k = 0; k < 4; k++) sigaction(signals[k], &theirs[k], nullptr);
    sigaltstack(&their_stack, nullptr);
}

// Launches

// `__restrict__` lets a compiler assume that no other pointer sees the same bytes. So such a
// parameter gets a copy of an allocation that it shares, and its changes are merged at the end.
struct Copy { char *original, *copy; std::vector<char> before; };

static auto allocation_of(const char *p)
{
    auto found = allocations.upper_bound((char *)p);
    if (found == allocations.begin()) return allocations.end();
    return within(p, std::prev(found)->first, std::prev(found)->second) ? std::prev(found) : allocations.end();
}

static std::vector<Copy> separate_restricted(std::vector<char *> pointers)
{
    std::vector<Copy> copies;
    for (int k = 0; k < kernel->count; k++) {
        auto own = allocation_of(pointers[k]);
        if (kernel->restricted[k] != 'r' || own == allocations.end()) continue;
        auto [start, bytes] = *own;
        if (std::count_if(pointers.begin(), pointers.end(), [&](char *p) { return allocation_of(p) == own; }) < 2) continue;
        char *copy = (char *)memcpy(emulated_allocate(bytes), start, bytes);
        copies.push_back({start, copy, {start, start + bytes}});
        *(char **)arguments[k] = copy + (pointers[k] - start);
    }
    return copies;
}

static void merge(const Copy &copy)
{
    for (Word k = 0; k < copy.before.size(); k++)
        if (copy.copy[k] != copy.before[k]) copy.original[k] = copy.copy[k];
    emulated_free(copy.copy);
}

static int refuse(const char *reason)
{
    snprintf(message, sizeof message, "%s", reason);
    return INVALID_VALUE;
}

int __machine::emulated_check_launch(const Kernel *launched, const unsigned int sizes[6], Word shared)
{
    constexpr unsigned int most[] = {0x7fffffff, 65535, 65535, 1024, 1024, 64};
    for (int k = 0; k < 6; k++)
        if (!sizes[k] || sizes[k] > most[k]) return refuse("a side of the grid or the block is out of range");
    if (sizes[3] * sizes[4] * sizes[5] > launched->most_threads) return refuse("the block has too many threads");
    if (shared > (Word)launched->dynamic_limit) return refuse("too much dynamic shared memory");
    return 0;
}

int __machine::emulated_launch(const Kernel *launched, const unsigned int sizes[6], Word shared, void **given)
{
    std::lock_guard held(lock);
    if (int status = emulated_check_launch(launched, sizes, shared); status || pending) return status;

    kernel = launched, dynamic_bytes = shared;
    gridDim = {sizes[0], sizes[1], sizes[2]}, blockDim = {sizes[3], sizes[4], sizes[5]};
    chance.seed(sizes[0] + sizes[3]);
    std::vector<char *> pointers(kernel->count);
    std::vector<void *> table(given, given + kernel->count);
    for (int k = 0; k < kernel->count; k++)
        if (kernel->parameters[k].pointer) table[k] = memcpy(&pointers[k], given[k], sizeof(char *));
    arguments = table.data();
    std::vector<Copy> copies = separate_restricted(pointers);
    stores.restricted.clear();
    for (int k = 0; k < kernel->count; k++)
        if (kernel->restricted[k] == 'r' && emulated_owns(pointers[k]))
            stores.restricted.push_back(end_for_page[(pointers[k] - memory) / PAGE]);
    run_grid();
    for (const Copy &copy : copies) merge(copy);
    kernel = nullptr;
    return 0;
}

static auto &kernels = *new std::map<const void *, Kernel *>;

void __machine::emulated_register(Kernel *added)
{
    std::lock_guard held(lock);
    added->dynamic_limit = DEFAULT_SHARED - added->static_bytes;
    kernels[added->function] = added;
}

Kernel *__machine::emulated_kernel(const void *function)
{
    std::lock_guard held(lock);
    return kernels[function];
}

int __machine::emulated_argument_bytes(const Kernel *asked, int position)
{
    return position < asked->count ? asked->parameters[position].size : 0;
}

int __machine::emulated_shared_limit() { return SHARED_LIMIT; }

int __machine::emulated_allow_shared(Kernel *asking, int bytes)
{
    if (bytes + asking->static_bytes > SHARED_LIMIT) return refuse("more shared memory than a block has");
    asking->dynamic_limit = bytes;
    return 0;
}

// By the driver's CU_FUNC_ATTRIBUTE_ numbers
int __machine::emulated_attribute(const Kernel *asked, int attribute)
{
    switch (attribute) {
    case 0: return asked->most_threads;
    case 1: return asked->static_bytes;
    case 4: return 32;  // registers
    case 8: return asked->dynamic_limit;
    default: return 0;
    }
}

// What the compiler's sanitizers call. Their own libraries are not linked.

struct Place { const char *file; unsigned int line, column; };

static inline void check_alignment(const void *p, int size)
{
    if ((Word)p % std::min(size, 8) && kernel) emulated_fault(MISALIGNED, "a misaligned access");
}

#define HOOKS(action, size) \
    void __tsan_##action##size(void *p) { check(p, size), check_alignment(p, size), note_##action(p); } \
    void __tsan_unaligned_##action##size(void *p) { check(p, size); } \
    void __tsan_volatile_##action##size(void *p) { check(p, size), emulated_yield(); } \
    void __tsan_unaligned_volatile_##action##size(void *p) { check(p, size), emulated_yield(); }
#define ALL_HOOKS(action) HOOKS(action, 1) HOOKS(action, 2) HOOKS(action, 4) HOOKS(action, 8) HOOKS(action, 16)

static void undefined(int status, const char *what, const Place *place)
{
    if (kernel) emulated_fault(status, "%s at %s:%u", what, place->file, place->line);
}

extern "C" {
ALL_HOOKS(read)
ALL_HOOKS(write)
void __tsan_init() {}
void __ubsan_handle_type_mismatch_v1(Place *place) { undefined(MISALIGNED, "a misaligned access", place); }
void __ubsan_handle_alignment_assumption(Place *place) { undefined(MISALIGNED, "a false promise of alignment", place); }
void __ubsan_handle_shift_out_of_bounds(Place *place) { undefined(FAILED, "a shift by the whole width or more", place); }
}
