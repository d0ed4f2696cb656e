// Under `cl2cuda exec --capture`: tells icd/recorder.py of each program and launch.
// Without it, these do nothing of their own. None may be called with the lock.
#pragma once

#include "program.h"

enum { PORTABLE_GROUP = 1024, PORTABLE_LOCAL_BYTES = 48 << 10 };  // those of NVIDIA's OpenCL

void start_capture(void);
// A limit as the application is told it. What it then launches can be replayed on other devices.
// Under `--use` it is told the same, so that it builds the configurations that were ported.
size_t told_limit(size_t own, size_t portable);  // it may have the lock
void capture_build(build *);  // an executable one
bool is_captured(cl_event command);  // a launch of such a build; it may have the lock
cl_int run_captured(cl_event command);  // in place of its `run`; it waits for the kernel
