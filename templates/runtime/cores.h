// The cores that the pool's threads may use.
//
// Under OMP_PROC_BIND, another library's OpenMP binds the program's first thread to one core, and
// every new thread inherits that. The program's cores are then that OpenMP's places.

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
static int find_openmp(struct dl_phdr_info *library, size_t bytes, void *path)
{
    const char *name = library->dlpi_name;
    if (!(bytes && (strstr(name, "libgomp") || strstr(name, "libomp") || strstr(name, "libiomp"))))
        return 0;
    return snprintf(path, PATH_MAX, "%s", name) > 0;
}

static void add_places(cpu_set_t *cores)
{
    char path[PATH_MAX];
    bool binds = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY");
    void *openmp =
        binds && dl_iterate_phdr(find_openmp, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!openmp)
        return;
    int (*places)(void) = (int (*)(void))dlsym(openmp, "omp_get_num_places");
    int (*size)(int) = (int (*)(int))dlsym(openmp, "omp_get_place_num_procs");
    void (*list)(int, int *) = (void (*)(int, int *))dlsym(openmp, "omp_get_place_proc_ids");
    for (int place = 0, ids[CPU_SETSIZE]; places && size && list && place < places(); place++) {
        int count = size(place);
        if (count > CPU_SETSIZE)
            break;
        list(place, ids);
        while (count--)
            CPU_SET((size_t)ids[count], cores);
    }
    dlclose(openmp);
}

// Counts them. Given `attributes`, lets the threads that start with those use them all.
static long usable_cores(pthread_attr_t *attributes)
{
    cpu_set_t inherited, cores;
    if (sched_getaffinity(0, sizeof inherited, &inherited))
        return sysconf(_SC_NPROCESSORS_ONLN);
    cores = inherited;
    add_places(&cores);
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
