// From the facts of a launch to the tuner that serves them, with a limit on how many there are.

#include "tuner.h"

struct variants {
    size_t count, contests;
    cl2cuda_facts *facts;
    struct tuner **tuners;
};

void free_variants(build *own)
{
    for (size_t k = 0; own->variants && k < own->outline.kernel_count; k++) {
        struct variants *known = &own->variants[k];
        lock();
        while (known->count)
            free_tuner(known->tuners[--known->count]);
        unlock();
        free(known->tuners), free(known->facts);
    }
    free(own->variants);
    free_codes(own->device, own->codes);
}

static bool make_room(struct variants *known)
{
    cl2cuda_facts *facts = realloc(known->facts, (known->count + 1) * sizeof *facts);
    known->facts = facts ? facts : known->facts;
    struct tuner **tuners = realloc(known->tuners, (known->count + 1) * sizeof(struct tuner *));
    known->tuners = tuners ? tuners : known->tuners;
    return facts && tuners;
}

static struct tuner *among(const struct variants *known, cl2cuda_facts facts)
{
    for (size_t k = 0; k < known->count; k++)
        if (cl2cuda_same_facts(facts, known->facts[k]))
            return known->tuners[k];
    return NULL;
}

static cl_int choose_for(build *own, cl2cuda_facts wanted, cl2cuda_facts facts, launch *job)
{
    struct variants *known = &own->variants[job->signature - own->outline.kernels];
    struct tuner *tuner = among(known, wanted);
    if (!tuner) {
        if (!make_room(known)
            || !(tuner = make_tuner(own, job->signature, wanted, &known->contests)))
            return CL_OUT_OF_HOST_MEMORY;
        known->facts[known->count] = facts_of_tuner(tuner);
        known->tuners[known->count++] = tuner;
    }
    return choose_code(tuner, facts, job);
}

cl_int find_variant(build *own, cl2cuda_facts facts, bool worthwhile, launch *job)
{
    if (!own->variants
        && !(own->variants = calloc(own->outline.kernel_count, sizeof *own->variants)))
        return CL_OUT_OF_HOST_MEMORY;
    const struct variants *known = &own->variants[job->signature - own->outline.kernels];
    cl2cuda_facts all = facts;
    if (!(own->outline.flags & CL2CUDA_SPECIALIZED))
        all.count = 0;
    else if (settings.choice == CL2CUDA_FIRST || settings.choice == CL2CUDA_UNTUNED)
        all.count = cl2cuda_without_values(facts);
    cl2cuda_facts wanted = all;
    if (!among(known, all)) {
        wanted.count = worthwhile ? all.count : 0;
        wanted = cl2cuda_within_limits(wanted, known->facts, known->count);
    }
    cl_int result = choose_for(own, wanted, facts, job);
    // Told the size, the compiler spares registers.
    if (!result && job->variant->largest_group < cl2cuda_volume(job->extent.local))
        result = choose_for(own, all, facts, job);
    return result;
}
