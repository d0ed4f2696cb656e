"""The CUDA target's passes, in order. CL2CUDA_DUMP=folder writes the tree after each.

Those of optimize/ make a kernel faster, and those of legalize/ make it right. The two alternate,
since an optimisation needs to see built-ins as OpenCL has them, and leaves C to be legalised.
"""

from __future__ import annotations

from collections.abc import Callable

from .legalize import (
    arithmetic,
    assembly,
    atomics,
    constants,
    declarations,
    entries,
    enumerators,
    generic,
    initializers,
    jumps,
    layouts,
    memory,
    operators,
    overloads,
    products,
    records,
    statics,
    sub_groups,
    synchronization,
    work_items,
    wrapping,
)
from .module import Module
from .optimize import (
    arguments,
    bundles,
    comparisons,
    faster_entries,
    indices,
    rounding,
    throttling,
    unrolling,
    unused,
    volatiles,
)
from .optimize import atomics as fast_atomics

PASSES: list[Callable[[Module], None]] = [
    unused.drop_unused_declarations,
    # While built-ins are still calls that the analyses understand.
    sub_groups.mask_sub_groups,
    products.hide_narrow_products,
    wrapping.hide_wrapped_indexes,
    comparisons.hide_compared_constants,
    assembly.fit_inline_ptx,
    memory.align_variables,
    enumerators.cast_enumerators,
    bundles.interleave_work_items,
    unrolling.unroll_loops,
    arithmetic.limit_contraction,
    volatiles.keep_in_registers,
    rounding.hide_constant_operands,
    rounding.hide_zero_divisors,
    rounding.fuse_products,
    arithmetic.lower_operators,
    # Built-ins become CUDA's own functions and our helpers.
    faster_entries.mark_binned_atomics,
    fast_atomics.tune_atomics,
    atomics.lower_atomics,
    synchronization.lower_synchronization,
    work_items.lower_work_item_functions,
    indices.narrow_indices,
    bundles.copy_variables,
    # Kernels get their `__global__` functions.
    arguments.restrict_pointers,
    memory.place_local_variables,
    throttling.reserve_shared_memory,
    entries.declare_functions,
    entries.add_entries,
    bundles.loop_over_groups,
    fast_atomics.privatize_bins,
    arguments.fix_known_arguments,
    # C becomes C++.
    arithmetic.lower_void_pointers,
    arithmetic.lower_wide_integers,
    jumps.expand_case_ranges,
    initializers.name_compound_literals,
    statics.flatten_statics,
    initializers.assign_initializers,
    jumps.unwrap_statement_expressions,
    records.unnest_definitions,
    records.drop_empty_members,
    declarations.merge_redeclarations,
    declarations.add_specifiers,
    layouts.spell_for_every_compiler,
    generic.keep_type_names,
    overloads.cast_narrowings,
    operators.call_helpers,
    overloads.pin_overloads,
    operators.copy_volatile_objects,
    constants.fold_constants,
]
