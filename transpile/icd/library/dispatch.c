// How a loader finds our functions. Where there is no loader, this library stands in for one, so
// each is exported too.
// clang-format off

#include <stddef.h>
#include <string.h>

#define API __attribute__((visibility("default")))

typedef void function(void);

API void *clGetExtensionFunctionAddress(const char *name);
API void *clGetExtensionFunctionAddressForPlatform(const void *platform, const char *name);

// Only their addresses are taken, so their types do not matter.
#define F(name, major, minor) function entry_##name __asm__(#name);
#define ABSENT
#include "functions.h"
F(clIcdGetPlatformIDsKHR, 1, 0) F(clGetStreamCL2CUDA, 1, 0) F(clGetDevicePointerCL2CUDA, 1, 0)
#undef F
#undef ABSENT

#define F(name, major, minor) entry_##name,
#define ABSENT NULL,
function *const dispatch_table[] = {
#include "functions.h"
};

#define NAMED(name) {#name, entry_##name}

// A loader may ask for clGetPlatformInfo in this way too.
API void *clGetExtensionFunctionAddress(const char *name)
{
    static const struct {
        const char *name;
        function *address;
    } known[] = {NAMED(clIcdGetPlatformIDsKHR), NAMED(clGetPlatformInfo), NAMED(clGetKernelSubGroupInfoKHR),
        NAMED(clGetStreamCL2CUDA), NAMED(clGetDevicePointerCL2CUDA)};
    for (size_t k = 0; name && k < sizeof known / sizeof *known; k++)
        if (!strcmp(name, known[k].name))
            return (void *)known[k].address;
    return NULL;
}

API void *clGetExtensionFunctionAddressForPlatform(const void *platform, const char *name)
{
    return platform ? clGetExtensionFunctionAddress(name) : NULL;
}
