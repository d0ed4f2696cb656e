// A context: its devices, and how it tells the application of failures.
#pragma once

#include "device.h"

typedef void (*notifier)(const char *text, const void *detail, size_t detail_size, void *data);

struct context {
    object base;
    cl_uint device_count;
    cl_device_id devices[MOST_DEVICES];
    intptr_t properties[5];
    size_t property_count;
    notifier notify;
    void *notify_data;
    bool shared_with_cuda;  // the application has a stream or a device pointer of ours
    struct svm *svm;
};

bool has_device(cl_context, cl_device_id);
cl_device_id first_gpu(cl_context);  // or NULL

// Gives `last_failure` to the context's callback, or else to standard error, and returns `code`.
// The caller holds the lock and keeps the context alive. The lock is released meanwhile.
cl_int report(cl_context, cl_int code);
