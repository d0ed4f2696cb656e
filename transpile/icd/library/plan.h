// The launch plan's executor, which launchers and .c files share with this library.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "executor/results.h"
#include "executor/sizes.h"
#include "executor/cpu.h"
#include "executor/plan.h"
#include "executor/images.h"
#include "executor/textures.h"
#include "executor/block.h"
#include "executor/grids.h"
#include "executor/variants.h"
#include "executor/tuning.h"
#include "executor/wire.h"
#include "executor/reader.h"
