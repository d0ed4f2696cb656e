// Under `cl2cuda exec --capture`: tells icd/recorder.py of each program and launch.
// Without it, these do nothing of their own. None may be called with the lock.
#pragma once

#include "program.h"

void start_capture(void);
void capture_build(build *);  // an executable one
bool is_captured(cl_event command);  // a launch of such a build; it may have the lock
cl_int run_captured(cl_event command);  // in place of its `run`; it waits for the kernel
