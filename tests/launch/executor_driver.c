// Runs the C executor on the launches that test_executors.py sends, and prints a line for each.

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "executor/results.h"
#include "executor/sizes.h"
#include "executor/cpu.h"
#include "executor/plan.h"
#include "executor/images.h"
#include "executor/block.h"
#include "executor/grids.h"
#include "executor/variants.h"
#include "executor/tuning.h"
#include "executor/wire.h"
#include "executor/reader.h"

enum { MOST = 32, RESIDENT_BLOCKS = 100, MOST_INPUT = 1 << 26 };

static void show(const char *label, const size_t *numbers, size_t count)
{
    printf(" %s", label);
    for (size_t k = 0; k < count; k++)
        printf(" %zu", numbers[k]);
}

static void show_facts(const char *label, cl2cuda_facts facts)
{
    printf(" %s", label);
    for (size_t k = 0; k < facts.count; k++)
        printf(" %zu %zu %zu %zu", facts.guards[k].condition, facts.guards[k].a, facts.guards[k].b,
            facts.guards[k].c);
}

static void show_grids(const cl2cuda_launch_of *launch, const cl2cuda_entry *entry)
{
    void *values[2 * MOST] = {0};
    unsigned int words[MOST];
    cl2cuda_grid grid = cl2cuda_first_grid(launch->extent, entry, RESIDENT_BLOCKS);
    size_t count = launch->kernel->parameter_count;
    printf(" shared %zu",
        cl2cuda_marshal(values, words, launch->kernel, entry, launch->arguments, &grid));
    for (size_t k = 0; k < count + 1 + entry->bin_count; k++)
        if (values[k]
            && (k > count || (k < count && launch->kernel->parameters[k].kind == CL2CUDA_LOCAL)))
            printf(" %u", *(unsigned int *)values[k]);
    do {
        printf(" grid %u %u %u %u %u %u ", grid.blocks[0], grid.blocks[1], grid.blocks[2],
            grid.threads[0], grid.threads[1], grid.threads[2]);
        for (size_t k = 0; k < sizeof grid.range; k++)
            printf("%02x", ((unsigned char *)&grid.range)[k]);
    } while (cl2cuda_next_grid(&grid, entry));
}

static const size_t *sizes(cl2cuda_reader *in, size_t *count)
{
    *count = cl2cuda_read_count(in);
    const void *words = cl2cuda_take(in, *count * sizeof(size_t));
    return *count ? words : NULL;
}

static void execute(cl2cuda_reader *in, const cl2cuda_kernel *kernel, const cl2cuda_module *module)
{
    size_t units = cl2cuda_read_word(in), threads = cl2cuda_read_word(in), dimensions, count;
    cl2cuda_grouping device =
        threads ? cl2cuda_gpu_grouping(units, threads) : cl2cuda_cpu_grouping(units);
    const size_t *global = sizes(in, &dimensions), *local = sizes(in, &count),
                 *offset = sizes(in, &count);
    cl2cuda_argument arguments[MOST];
    for (size_t k = 0; k < kernel->parameter_count; k++) {
        arguments[k].value = cl2cuda_read_string(in).data;
        arguments[k].bytes = cl2cuda_read_word(in);
    }
    cl2cuda_extent extent;
    if (in->failed
        || cl2cuda_extent_of(
            &extent, &kernel->demands, &device, (unsigned int)dimensions, global, local, offset)) {
        printf(" refused");
        return;
    }
    if (!cl2cuda_volume(extent.size))
        return;
    show("local", extent.local, 3);

    cl2cuda_launch_of launch = {kernel, &extent, arguments};
    cl2cuda_guard room[CL2CUDA_LAUNCH_FACTS + MOST];
    cl2cuda_facts facts = cl2cuda_facts_of(room, &launch, &device), built[MOST];
    facts = cl2cuda_with_values(room, facts.count, &launch);
    show_facts("facts", facts);
    printf(" worth %d", cl2cuda_is_worth_a_variant(&launch, &device));
    const cl2cuda_entry *first = NULL;
    for (size_t k = module->export_count; k-- > 0;) {
        built[k] = module->exports[k].entry.guards;
        if (cl2cuda_implies(facts, built[k]))
            first = &module->exports[k].entry;
    }
    show_facts("variant", cl2cuda_within_limits(facts, built, module->export_count));
    if (threads && first)
        show_grids(&launch, first);
}

// Plays a heat in which each runner has a time for each lap, in microseconds.
static void race(cl2cuda_reader *in)
{
    size_t runners = cl2cuda_read_word(in), alike = cl2cuda_read_word(in), count, length = 0;
    const size_t *laps = sizes(in, &count);
    double times[CL2CUDA_LONGEST_HEAT] = {0};
    int winner = -1;
    if (runners < 2 || runners > 1 + CL2CUDA_RIVALS || !laps)
        return;
    while (winner < 0) {
        length = cl2cuda_heat_length(length, runners, (int)alike);
        for (size_t k = 0; k < length; k++)
            times[k] = (double)laps[k - k % runners + cl2cuda_runner_of(k, runners)];
        winner = cl2cuda_verdict(times, length, runners);
    }
    printf(" winner %d after %zu", winner, length);
    cl2cuda_kernel kernel = {.demands.traits = runners % 2 ? CL2CUDA_COSTLY : 0};
    cl2cuda_grouping device = {.resident_items = alike};
    size_t launches = 1;
    while (
        launches < 1 << 20 && !cl2cuda_is_worth_rivals(&kernel, &device, launches, times[0] / 1e6))
        launches *= 2;
    printf(" waits %d",
        cl2cuda_awaits_successor(&kernel, length * 50, times[0] / 1e6, (double)length / 16));
    printf(" rivals after %zu\n", launches);
}

int main(void)
{
    static size_t input[MOST_INPUT / sizeof(size_t)];
    cl2cuda_reader in = cl2cuda_open(input, fread(input, 1, sizeof input, stdin));
    for (size_t left = cl2cuda_read_count(&in); left > 0; left--) {
        cl2cuda_string program = cl2cuda_read_string(&in), code = cl2cuda_read_string(&in);
        cl2cuda_string given = cl2cuda_read_string(&in);
        cl2cuda_reader launch = cl2cuda_open(given.data, given.size);
        if (!program.size && !code.size) {
            race(&launch);
            continue;
        }
        cl2cuda_outline outline;
        cl2cuda_module module;
        int whole = cl2cuda_read_outline(&outline, program.data, program.size);
        whole &= cl2cuda_read_module(&module, code.data, code.size);
        if (whole)
            execute(&launch, &outline.kernels[0].kernel, &module);
        puts(whole ? "" : " damaged");
        cl2cuda_free_outline(&outline);
        cl2cuda_free_module(&module);
    }
    return in.failed;
}
