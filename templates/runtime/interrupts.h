// What a kernel calls so that Ctrl-C can stop it, even inside a loop that never ends.
typedef struct {
    // By the thread that launches, around the launch. `begin` says whether this launch can be
    // stopped; if so, `end` says whether it was.
    int (*begin)(void), (*end)(void);
    // By each thread of such a launch. Between the two, it may be sent back to `resume`.
    void (*enter)(jmp_buf *resume), (*leave)(void);
    // Puts that off while the thread holds a lock.
    void (*hold)(int held);
} cl2cuda_interrupts;
