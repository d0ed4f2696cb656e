// Chooses a kernel's code by measurement, for the launches that share some facts. It follows
// runtime/tuner.py, which explains the steps, and the rules of executor/tuning.h.

#include "tuner.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    void *markers[2];  // on a GPU, until both are reached
    double seconds;
} reading;

typedef struct {
    size_t runner_count, length, started, timed, skipped;
    const code *runners[1 + CL2CUDA_RIVALS];
    bool alike;  // it takes only launches with the tuner's `like`, and this size
    size_t size[3];
    reading readings[CL2CUDA_LONGEST_HEAT];
    double times[CL2CUDA_LONGEST_HEAT];  // until a launch is timed, its work-items
} heat;

typedef struct {
    bool open, complete;
    const code *champion;  // NULL while that is the first code
    compilation *jobs[CL2CUDA_RIVALS];
    size_t rival_count;
    const code *rivals[CL2CUDA_RIVALS];  // that have not raced yet
    heat heat;
} contest;

typedef struct {
    size_t count;
    cl2cuda_guard *guards;
} own_facts;

typedef struct tuner {
    build *build;
    const cl2cuda_signature *kernel;
    size_t *contests, choice;
    own_facts facts, steady, like;  // the second has the values that have not changed
    bool recalled, observed, attending;
    size_t winner_count, launches, restarts, granted, rest;
    const code *winners[CL2CUDA_MOST_WINNERS], *first;
    compilation *successor;  // of a first that is quick
    cl_ulong began;  // when that first ran
    bool is_old, is_overdue, stays_quick;  // it came from the cache; the successor cannot be had
    reading recent, recent_quick;
    double seconds;  // of a recent launch
    contest contest;
    cl2cuda_guard room[];
} tuner;

static cl2cuda_facts view(own_facts facts) { return (cl2cuda_facts){facts.count, facts.guards}; }

static void append(own_facts *to, cl2cuda_facts facts)
{
    for (size_t k = 0; k < facts.count; k++)
        to->guards[to->count++] = facts.guards[k];
}

static cl2cuda_facts values_of(cl2cuda_facts facts)
{
    while (facts.count && facts.guards->condition < CL2CUDA_IF_CONSTANT)
        facts.count--, facts.guards++;
    return facts;
}

static bool serves(const code *given, cl2cuda_facts facts)
{
    return given && cl2cuda_implies(facts, values_of(given->variant.entry.guards));
}

static wish wish_of(const tuner *own, cl2cuda_facts facts, size_t choice)
{
    const build *from = own->build;
    return (wish){
        from->device, &from->units, &from->outline, own->kernel->name.data, facts, choice};
}

tuner *make_tuner(
    build *from, const cl2cuda_signature *kernel, cl2cuda_facts facts, size_t *contests)
{
    size_t most = CL2CUDA_LAUNCH_FACTS + kernel->kernel.parameter_count;
    tuner *made = calloc(1, sizeof *made + 3 * most * sizeof *made->room);
    if (!made)
        return NULL;
    made->build = from, made->kernel = kernel, made->contests = contests;
    made->choice = from->outline.flags & CL2CUDA_SPECIALIZED ? settings.choice : CL2CUDA_UNTUNED;
    made->facts.guards = made->room;
    made->steady.guards = made->room + most, made->like.guards = made->room + 2 * most;
    append(&made->facts, facts);
    return made;
}

cl2cuda_facts facts_of_tuner(const tuner *own) { return view(own->facts); }

// Readings

static void clear(cl_device_id device, reading *taken)
{
    for (int k = 0; k < 2; k++)
        if (taken->markers[k])
            free_marker(device, true, taken->markers[k]), taken->markers[k] = NULL;
}

static bool is_read(cl_device_id device, reading *taken)
{
    if (taken->markers[1] && reach_marker(device, taken->markers[1], false) == CL_RUNNING)
        return false;
    if (taken->markers[0] && taken->markers[1])
        taken->seconds =
            1e-9 * (double)between_markers(device, taken->markers[0], taken->markers[1]);
    clear(device, taken);
    return true;
}

// Without a reading, it is not timed.
static cl_int start(const tuner *own, const code *chosen, reading *taken, void *stream, launch *job)
{
    cl_device_id device = own->build->device;
    job->variant = &chosen->variant;
    unlock();
    cl_ulong began = taken ? nanoseconds() : 0;
    if (taken && device->gpu)
        place_marker(device, stream, true, &taken->markers[0]);
    cl_int result = device->backend->launch(device, stream, job);
    if (taken && device->gpu)
        place_marker(device, stream, true, &taken->markers[1]);
    else if (taken)
        taken->seconds = 1e-9 * (double)(nanoseconds() - began);
    lock();
    return result;
}

// Contests

static void close_contest(tuner *own)
{
    for (size_t k = 0; k < CL2CUDA_RIVALS; k++)
        free_job(own->contest.jobs[k]);
    for (size_t k = 0; k < own->contest.heat.started; k++)
        clear(own->build->device, &own->contest.heat.readings[k]);
    memset(&own->contest, 0, sizeof own->contest);
}

void free_tuner(tuner *own)
{
    close_contest(own);
    free_job(own->successor);
    clear(own->build->device, &own->recent);
    free(own);
}

static void observe(tuner *own, cl2cuda_facts facts)
{
    if (!own->observed)
        append(&own->steady, view(own->facts)), append(&own->steady, values_of(facts));
    own->observed = true;
    size_t kept = own->facts.count;
    for (size_t k = kept; k < own->steady.count; k++)
        if (cl2cuda_implies(facts, (cl2cuda_facts){1, &own->steady.guards[k]}))
            own->steady.guards[kept++] = own->steady.guards[k];
    own->steady.count = kept;
}

static void wake(compilation *ended) { ((tuner *)ended->owner)->rest = 0; }

static void open_contest(tuner *own)
{
    close_contest(own);
    bool last = own->winner_count + own->restarts + 1 >= CL2CUDA_MOST_WINNERS;
    own->contest.open = true;
    own->contest.complete = ++*own->contests <= CL2CUDA_MOST_CONTESTS;
    for (size_t k = 0; k < CL2CUDA_RIVALS && own->contest.complete; k++) {
        wish wanted = wish_of(own, view(last ? own->facts : own->steady), 1 + k);
        own->contest.complete = (own->contest.jobs[k] = submit_job(&wanted, 0, wake, own));
    }
}

// Whether it can start every launch that the first code can.
static bool fits(const tuner *own, const variant *rival)
{
    const variant *first = &own->first->variant;
    cl2cuda_facts size = cl2cuda_group_size(view(own->facts));
    size_t group =
        size.count ? size.guards->a * size.guards->b * size.guards->c : first->largest_group;
    for (size_t k = 0; k < own->kernel->kernel.parameter_count; k++)
        if (own->kernel->kernel.parameters[k].kind == CL2CUDA_LOCAL
            && rival->local_bytes > first->local_bytes)
            return false;
    return rival->largest_group >= group;
}

// Returns whether any job is left.
static bool collect_rivals(tuner *own, contest *now)
{
    bool waits = false;
    for (compilation **each = now->jobs; each < now->jobs + CL2CUDA_RIVALS; each++) {
        if (*each && (*each)->ended) {
            bytes message = take_result(each);
            now->complete &= message.data != NULL;
            const code *rival = adopt_code(own->build, own->kernel, message);
            if (rival && fits(own, &rival->variant))
                now->rivals[now->rival_count++] = rival;
        }
        waits |= *each != NULL;
    }
    return waits;
}

static void judge(cl_device_id device, contest *now, heat *race)
{
    for (; race->timed < race->started && is_read(device, &race->readings[race->timed]);
         race->timed++)
        race->times[race->timed] = race->readings[race->timed].seconds / race->times[race->timed];
    if (race->timed < race->length)
        return;
    int winner = cl2cuda_verdict(race->times, race->length, race->runner_count);
    if (winner < 0) {
        race->length = cl2cuda_heat_length(race->length, race->runner_count, true);
        return;
    }
    now->champion = race->runners[winner];
    memset(race, 0, sizeof *race);
}

static void open_heat(tuner *own, const code *champion, cl2cuda_facts facts, const size_t *size)
{
    heat *race = &own->contest.heat;
    race->runners[race->runner_count++] = champion;
    for (size_t k = 0; k < own->contest.rival_count; k++)
        race->runners[race->runner_count++] = own->contest.rivals[k];
    race->length = cl2cuda_heat_length(0, race->runner_count, race->alike = true);
    own->contest.rival_count = own->like.count = 0;
    append(&own->like, facts);
    memcpy(race->size, size, sizeof race->size);
}

static void crown(tuner *own, const code *winner)
{
    bool keeps = own->contest.complete;
    size_t place = own->winner_count++;
    own->winners[place] = winner, own->launches = 0;
    close_contest(own);
    wish wanted = wish_of(own, view(own->facts), CL2CUDA_FIRST);
    unlock();
    if (keeps)
        keep_winner(&wanted, place, winner->message);
    lock();
}

// Takes in what has been timed or compiled since the last launch that it attended.
static void advance(tuner *own, cl2cuda_facts facts, const size_t *size)
{
    cl_device_id device = own->build->device;
    contest *now = &own->contest;
    if (is_read(device, &own->recent))
        own->seconds = own->recent.seconds;
    if (!now->open) {
        if (!cl2cuda_is_worth_rivals(
                &own->kernel->kernel, &device->grouping, own->launches, own->seconds))
            return;
        open_contest(own);
    }
    bool waits = collect_rivals(own, now);
    if (now->heat.runner_count)
        judge(device, now, &now->heat);
    const code *champion = now->champion ? now->champion : own->first;
    bool steady = serves(champion, view(own->steady));
    for (size_t k = 0; k < now->rival_count; k++)
        steady &= serves(now->rivals[k], view(own->steady));
    for (size_t k = 0; k < now->heat.runner_count; k++)
        steady &= serves(now->heat.runners[k], view(own->steady));
    if (!steady)
        own->restarts++, open_contest(own);
    else if (now->rival_count && !now->heat.runner_count)
        open_heat(own, champion, facts, size);
    else if (!now->heat.runner_count && !waits)
        crown(own, champion);
}

// The first whose values the launch has, or NULL. `settled` says whether that is a winner.
static const code *code_for(const tuner *own, cl2cuda_facts facts, bool *settled)
{
    *settled = true;
    for (size_t k = 0; k < own->winner_count; k++)
        if (serves(own->winners[k], facts))
            return own->winners[k];
    *settled = own->winner_count == CL2CUDA_MOST_WINNERS;
    return serves(own->contest.champion, facts) ? own->contest.champion : own->first;
}

static cl_int launch_timed(tuner *own, cl2cuda_facts facts, void *stream, launch *job)
{
    heat *race = &own->contest.heat;
    if (race->started < race->length) {
        bool unlike = race->alike
            && (!cl2cuda_same_facts(view(own->like), facts)
                || memcmp(race->size, job->extent.size, sizeof race->size) != 0);
        race->skipped = unlike ? race->skipped + 1 : 0;
        if (race->skipped > CL2CUDA_PATIENCE) {
            race->length = cl2cuda_heat_length(0, race->runner_count, race->alike = false);
            race->skipped = 0;
        }
        if (!race->skipped) {
            size_t turn = race->started++;
            race->times[turn] = (double)cl2cuda_volume(job->extent.size);
            return start(own, race->runners[cl2cuda_runner_of(turn, race->runner_count)],
                &race->readings[turn], stream, job);
        }
    }
    bool settled, untimed = own->contest.open || own->recent.markers[1] || own->launches <= 1;
    return start(own, code_for(own, facts, &settled), untimed ? NULL : &own->recent, stream, job);
}

// The first code

// It is loaded at once, since it can take over in the middle of a long launch.
static void succeed(compilation *ended)
{
    tuner *own = ended->owner;
    const code *quick = own->first;
    own->rest = 0;
    if (own->is_overdue)
        own->is_overdue = false, remove_overdue();
    if (!ended->result.data || !quick->export->quick || !is(own->build, BUILD))
        return;
    hold(own->build);
    const code *next = adopt_code(own->build, own->kernel, take_result(&own->successor));
    if (next && own->first == quick) {
        own->first = next;
        cpu_hand_over(quick->module, next->module, quick->export->symbol.data);
    }
    drop(own->build);
}

// Its successor is not compiled for a single short launch.
static cl_int launch_quick(tuner *own, void *stream, launch *job)
{
    wish wanted = wish_of(own, view(own->facts), CL2CUDA_UNTUNED);
    if (!own->successor)
        own->successor =
            submit_job(&wanted, own->launches == 1 ? CL2CUDA_QUICK_SECONDS : 0, succeed, own);
    own->began = own->began ? own->began : nanoseconds();
    double age = (double)(nanoseconds() - own->began) / 1e9;
    bool waits = cl2cuda_awaits_successor(
        &own->kernel->kernel, own->launches, own->recent_quick.seconds, age);
    while (waits && own->successor && !own->successor->ended)
        await_job(own->successor);
    if (own->first->export->quick && (!own->successor || own->successor->ended)) {
        const code *next;
        free(take_result(&own->successor).data);
        if (!compile_code(own->build, own->kernel, wanted.facts, wanted.choice, &next))
            own->first = next;
        own->stays_quick = own->first->export->quick;
    }
    cl_int result = start(own, own->first, &own->recent_quick, stream, job);
    if (own->launches == 1 && own->successor && !own->successor->started)
        free_job(own->successor), own->successor = NULL;
    bool costly = own->kernel->kernel.demands.traits & CL2CUDA_COSTLY;
    if (own->is_old && !costly && own->successor && !own->successor->ended && !own->is_overdue)
        own->is_overdue = true, add_overdue(&own->successor->request);
    return result;
}

static const code *from_cache(tuner *own, size_t choice, size_t place)
{
    wish wanted = wish_of(own, view(own->facts), choice);
    unlock();
    bytes message = place == SIZE_MAX ? cached_module(&wanted) : cached_winner(&wanted, place);
    lock();
    return adopt_code(own->build, own->kernel, message);
}

static cl_int find_first(tuner *own, cl2cuda_facts facts, size_t items)
{
    const code *found = NULL;
    bool settled;
    if (own->choice != CL2CUDA_FIRST) {
        cl_int result =
            compile_code(own->build, own->kernel, view(own->facts), own->choice, &found);
        own->winners[0] = found, own->winner_count = found != NULL;
        return result;
    }
    while (!own->recalled && own->winner_count < CL2CUDA_MOST_WINNERS
        && (found = from_cache(own, CL2CUDA_FIRST, own->winner_count)))
        own->winners[own->winner_count++] = found;
    own->recalled = true;
    if (code_for(own, facts, &settled) || (own->first = from_cache(own, CL2CUDA_UNTUNED, SIZE_MAX))
        || (own->is_old = (own->first = from_cache(own, CL2CUDA_FIRST, SIZE_MAX))))
        return CL_SUCCESS;
    cl_device_id device = own->build->device;
    start_early(device);
    bool large =
        items >= CL2CUDA_EAGER_ITEMS && !(own->kernel->kernel.demands.traits & CL2CUDA_COSTLY);
    if (large && device->gpu && is_background_free())
        observe(own, facts), open_contest(own);
    return compile_code(own->build, own->kernel, view(own->facts), CL2CUDA_FIRST, &own->first);
}

cl_int choose_code(tuner *own, cl2cuda_facts facts, launch *job)
{
    bool settled;
    const code *found;
    while (!(found = code_for(own, facts, &settled))) {
        if (own->build->loading == getpid()) {
            await_progress();
            continue;
        }
        own->build->loading = getpid();
        cl_int result = find_first(own, facts, cl2cuda_volume(job->extent.size));
        own->build->loading = 0;
        note_progress();
        if (result)
            return report(own->build->base.context, result);
    }
    job->variant = &found->variant, job->tuner = settled ? NULL : own;
    return CL_SUCCESS;
}

static bool has_news(const tuner *own)
{
    for (size_t k = 0; k < CL2CUDA_RIVALS; k++)
        if (own->contest.jobs[k] && own->contest.jobs[k]->ended)
            return true;
    return own->successor && own->successor->ended;
}

cl_int launch_tuned(void *stream, launch *job)
{
    tuner *own = job->tuner;
    cl2cuda_guard room[CL2CUDA_LAUNCH_FACTS + own->kernel->kernel.parameter_count];
    const cl2cuda_launch_of whole = {&own->kernel->kernel, &job->extent, job->arguments};
    cl2cuda_facts facts = cl2cuda_with_values(room, 0, &whole);
    LOCKED;
    bool settled;
    const code *current = code_for(own, facts, &settled);
    if (settled || own->rest || own->attending || own->stays_quick) {
        own->rest -= own->rest && !settled;
        return start(own, current, NULL, stream, job);
    }
    own->attending = true;
    own->launches += own->granted + 1;
    observe(own, facts);
    cl_int result;
    if (current->export->quick) {
        result = launch_quick(own, stream, job);
    } else {
        advance(own, facts, job->extent.size);
        result = launch_timed(own, facts, stream, job);
    }
    const heat *race = &own->contest.heat;
    own->granted = race->length ? race->started == race->length : own->launches / 3;
    own->rest = has_news(own) ? 0 : own->granted;
    own->attending = false;
    return result;
}
