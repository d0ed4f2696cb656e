#include <unistd.h>

#include "harness.h"

// It launches until test_tuning.py has seen a winner in the cache, and then with other values.
TEST(tuning_runs_every_launch_once)
{
    cl_kernel kernel = kernel_of(getenv("SOURCE"), "");
    cl_mem x = ints(2048, NULL);
    int total = 0;
    SET(kernel, 0, x);
    for (int after = 0; after < 60; after += !access(getenv("SEEN"), F_OK)) {
        int n = 100 + after / 2;
        SET(kernel, 1, n);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(2048), SIZES(64), NO_EVENTS));
        CHECK(int_at(x, 2047) == (total += n));
        usleep(5000);
    }
}

// It ends before the successor of its quick code can have been compiled.
TEST(tuning_two_launches)
{
    cl_kernel kernel = kernel_of(getenv("SOURCE"), "");
    cl_mem x = ints(2048, NULL);
    int n = 100;
    SET(kernel, 0, x);
    SET(kernel, 1, n);
    for (int k = 0; k < 2; k++)
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(2048), SIZES(64), NO_EVENTS));
    CHECK(int_at(x, 2047) == 2 * n);
}
