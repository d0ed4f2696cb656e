// The cores that the pool's threads may use.
//
// Under OMP_PROC_BIND, gcc's OpenMP binds the program's first thread to one core as soon as any
// library loads it, and every new thread inherits that. The program's cores are then its places.

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#ifdef CPU_COUNT
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Wheels bring their own, under such names as libgomp-a34b3233.so.1.
static int find_libgomp(struct dl_phdr_info *library, size_t bytes, void *path)
{
    const char *name = library->dlpi_name;
    return bytes && strstr(name, "libgomp") && snprintf(path, PATH_MAX, "%s", name) > 0;
}

// Adds them only if `cores` is the first place: any other set is the program's own choice.
static void add_places(void *openmp, cpu_set_t *cores)
{
    int (*places)(void) = (int (*)(void))dlsym(openmp, "omp_get_num_places");
    int (*size)(int) = (int (*)(int))dlsym(openmp, "omp_get_place_num_procs");
    void (*list)(int, int *) = (void (*)(int, int *))dlsym(openmp, "omp_get_place_proc_ids");
    // LLVM's may go by that name too. Asking would start it, and so bind this thread.
    if (!places || !size || !list || dlsym(openmp, "__kmpc_fork_call"))
        return;
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int place = 0, ids[CPU_SETSIZE]; place < places(); place++) {
        int count = size(place);
        if (count > CPU_SETSIZE)
            return;
        list(place, ids);
        while (count--)
            CPU_SET((size_t)ids[count], &all);
        if (!place && !CPU_EQUAL(&all, cores))
            return;
    }
    CPU_OR(cores, cores, &all);
}

// Counts them. Given `attributes`, lets the threads that start with those use them all.
static long usable_cores(pthread_attr_t *attributes)
{
    cpu_set_t inherited, cores;
    if (sched_getaffinity(0, sizeof inherited, &inherited))
        return sysconf(_SC_NPROCESSORS_ONLN);
    cores = inherited;
    char path[PATH_MAX];
    // Places from these lie within the program's cores. Those of GOMP_CPU_AFFINITY need not exist.
    bool binds = getenv("OMP_PLACES") || (getenv("OMP_PROC_BIND") && !getenv("GOMP_CPU_AFFINITY"));
    void *openmp = NULL;
    if (binds && dl_iterate_phdr(find_libgomp, path))
        openmp = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (openmp) {
        add_places(openmp, &cores);
        dlclose(openmp);
    }
#ifdef __GLIBC__
    if (attributes && !CPU_EQUAL(&cores, &inherited))
        pthread_attr_setaffinity_np(attributes, sizeof cores, &cores);
#endif
    return CPU_COUNT(&cores);
}
#else
static long usable_cores(pthread_attr_t *attributes)
{
    return (void)attributes, sysconf(_SC_NPROCESSORS_ONLN);
}
#endif
