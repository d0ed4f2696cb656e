// What emulated device code asks of the machine that runs it, which is machine.cpp.
#pragma once

struct uint3 { unsigned int x, y, z; };
struct dim3 {
    unsigned int x, y, z;
    constexpr dim3(unsigned int x = 1, unsigned int y = 1, unsigned int z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

namespace __machine {

typedef unsigned long long Word;

struct Parameter { unsigned int size; bool pointer; };

struct Kernel {
    const char *name;
    const void *function;
    void (*call)(void **arguments);
    const Parameter *parameters;
    int count;
    const char *restricted;  // 'r' for each parameter that is `__restrict__`
    int most_threads;
    char *shared_start, *shared_end;  // of the whole module
    int static_bytes;
    bool prints, flushes_denormals;
    int dynamic_limit;
};

enum Collective { SYNC, VOTE, SHUFFLE, REDUCE, MATCH };

// The lanes that met, and what each brought. The values of the others are junk.
struct Meeting { unsigned int lanes; Word values[32]; };
struct Votes { int present, in_favour; };

enum Space { GLOBAL, SHARED, PRIVATE };

extern "C" {
void emulated_register(Kernel *);
const Meeting &emulated_meet(Collective, unsigned int mask, Word value);
unsigned int emulated_active_lanes();
unsigned int emulated_lane();
Votes emulated_barrier(int vote);
void emulated_yield();
void emulated_atomic(const void *, int size);
Space emulated_space(const void *);
[[noreturn]] void emulated_fault(int status, const char *format, ...);

// For the host. A status is one of CUDA's.
Kernel *emulated_kernel(const void *function);
int emulated_attribute(const Kernel *, int attribute);
int emulated_argument_bytes(const Kernel *, int position);  // 0 after the last
int emulated_allow_shared(Kernel *, int bytes);
int emulated_shared_limit();
int emulated_check_launch(const Kernel *, const unsigned int grid_and_block[6], Word shared);
int emulated_launch(const Kernel *, const unsigned int grid_and_block[6], Word shared, void **arguments);
int emulated_synchronize();
const char *emulated_message();
void *emulated_allocate(Word bytes);
void emulated_free(void *);
bool emulated_owns(const void *);
}

}  // namespace __machine
