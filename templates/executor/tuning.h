#ifndef CL2CUDA_TUNING
#define CL2CUDA_TUNING
// The rules of tuning: when rivals of a kernel's code are worth compiling, and which of them wins.
// transpile/launch/tuning.py has the same rules in Python, and the reason for each number.

// Which of a kernel's candidate schedules is asked for: see transpile/launch/choice.py.
#define CL2CUDA_FIRST ((size_t)0)
#define CL2CUDA_FORCED ((size_t)1 << 32)
#define CL2CUDA_UNTUNED ((size_t)1 << 33)

enum {
    CL2CUDA_RIVALS = 3,
    CL2CUDA_MOST_CONTESTS = 6,
    CL2CUDA_MOST_WINNERS = 3,
    CL2CUDA_PATIENCE = 16,
    CL2CUDA_SHORT_LAPS = 3,
    CL2CUDA_LONG_LAPS = 12,
    CL2CUDA_CLEAR_WINS = 10,
    CL2CUDA_LONGEST_HEAT = (1 + CL2CUDA_LONG_LAPS) * (1 + CL2CUDA_RIVALS)
};
#define CL2CUDA_MARGIN 0.97
#define CL2CUDA_SHORTEST_SECONDS 20e-6
#define CL2CUDA_QUICK_SECONDS 5e-3
#define CL2CUDA_HASTY_SECONDS 0.02
#define CL2CUDA_BURST_SECONDS 0.25
#define CL2CUDA_GPU_SECONDS 1e-3
#define CL2CUDA_CPU_SECONDS 2.0
#define CL2CUDA_COSTLY_SECONDS 20.0

// After so many launches, of which a recent one took so long.
static inline int cl2cuda_is_worth_rivals(
    const cl2cuda_kernel *kernel, const cl2cuda_grouping *device, size_t launches, double seconds)
{
    double usual = device->resident_items ? CL2CUDA_GPU_SECONDS : CL2CUDA_CPU_SECONDS;
    double total = kernel->demands.traits & CL2CUDA_COSTLY ? CL2CUDA_COSTLY_SECONDS : usual;
    return seconds >= CL2CUDA_SHORTEST_SECONDS && (double)launches * seconds >= total;
}

static inline int cl2cuda_awaits_successor(
    const cl2cuda_kernel *kernel, size_t launches, double seconds, double age)
{
    return !(kernel->demands.traits & CL2CUDA_COSTLY)
        && ((double)launches - 1) * seconds >= CL2CUDA_HASTY_SECONDS
        && age >= CL2CUDA_BURST_SECONDS;
}

static inline size_t cl2cuda_runner_of(size_t launch, size_t runners)
{
    return (launch + launch / runners) % runners;
}

// The launches that the next verdict needs, when so many have been timed without one.
static inline size_t cl2cuda_heat_length(size_t timed, size_t runners, int alike)
{
    size_t least = (1 + CL2CUDA_SHORT_LAPS) * runners;
    return alike && timed < least ? least : (1 + CL2CUDA_LONG_LAPS) * runners;
}

static inline int cl2cuda_compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The winner of a heat, from each launch's time for a work-item. -1 if a short heat is not clear.
static inline int cl2cuda_verdict(const double *times, size_t length, size_t runners)
{
    double laps[1 + CL2CUDA_RIVALS][CL2CUDA_LONG_LAPS] = {{0}};
    size_t count = length / runners - 1, wins[1 + CL2CUDA_RIVALS] = {0}, best = 0;
    for (size_t launch = runners; launch < length; launch++)
        laps[cl2cuda_runner_of(launch, runners)][launch / runners - 1] = times[launch];
    for (size_t k = 0; k < runners; k++)
        for (size_t lap = 0; lap < count; lap++)
            wins[k] += laps[k][lap] < CL2CUDA_MARGIN * laps[0][lap];
    for (size_t k = 0; k < runners; k++)
        qsort(laps[k], count, sizeof **laps, cl2cuda_compare_times);
    if (count == CL2CUDA_SHORT_LAPS) {
        double to_beat = CL2CUDA_MARGIN * laps[0][0];
        for (size_t k = 1; k < runners; k++)
            best = laps[k][0] < laps[best][0] ? k : best;
        return laps[best][0] >= to_beat ? 0 : laps[best][count - 1] < to_beat ? (int)best : -1;
    }
    for (size_t k = 1; k < runners; k++)
        if (wins[k] >= CL2CUDA_CLEAR_WINS && (!best || laps[k][count / 2] < laps[best][count / 2]))
            best = k;
    return (int)best;
}
#endif
