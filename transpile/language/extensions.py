"""The extensions that programs can name, and the optional features of OpenCL C 3.0."""

from __future__ import annotations

from .classes import frozen


@frozen
class Extension:
    name: str
    core_since: int | None = None  # the version from which it needs no pragma
    needs_pragma: bool = True  # False where its specification defines none
    has_macro: bool = True  # False where it adds nothing to the language, or is a vendor's
    since: int = 100  # the first version that has its macro


_TABLE = (
    Extension("cl_khr_fp64", core_since=120),
    Extension("cl_khr_fp16"),
    Extension("cl_khr_select_fprounding_mode"),
    Extension("cl_khr_global_int32_base_atomics", core_since=110),
    Extension("cl_khr_global_int32_extended_atomics", core_since=110),
    Extension("cl_khr_local_int32_base_atomics", core_since=110),
    Extension("cl_khr_local_int32_extended_atomics", core_since=110),
    Extension("cl_khr_int64_base_atomics"),
    Extension("cl_khr_int64_extended_atomics"),
    Extension("cl_khr_3d_image_writes", core_since=200),
    Extension("cl_khr_byte_addressable_store", core_since=110),
    Extension("cl_khr_gl_sharing", has_macro=False),
    Extension("cl_APPLE_gl_sharing", has_macro=False),
    Extension("cl_khr_subgroups", core_since=300),
    Extension("cl_khr_subgroup_shuffle", needs_pragma=False),
    Extension("cl_khr_subgroup_shuffle_relative", needs_pragma=False),
    Extension("cl_khr_subgroup_ballot", needs_pragma=False),
    Extension("cl_khr_subgroup_non_uniform_vote", needs_pragma=False),
    Extension("cl_khr_subgroup_non_uniform_arithmetic", needs_pragma=False),
    Extension("cl_khr_subgroup_clustered_reduce", needs_pragma=False),
    Extension("cl_khr_subgroup_extended_types", needs_pragma=False),
    Extension("cl_khr_subgroup_rotate", needs_pragma=False),
    Extension("cl_ext_float_atomics", needs_pragma=False, since=200),
    Extension("cl_khr_extended_bit_ops", needs_pragma=False, since=310),
    Extension("cl_khr_integer_dot_product", needs_pragma=False, since=310),
    # With Intel's macros, programs take paths that are tuned for its hardware, and assume the rest.
    Extension("cl_intel_subgroups", needs_pragma=False, has_macro=False),
    Extension("cl_intel_subgroups_char", needs_pragma=False, has_macro=False),
    Extension("cl_intel_subgroups_short", needs_pragma=False, has_macro=False),
    Extension("cl_intel_subgroups_long", needs_pragma=False, has_macro=False),
    Extension("cl_intel_required_subgroup_size", needs_pragma=False, has_macro=False),
    # These only switch on what is always on here.
    Extension("cl_amd_printf", needs_pragma=False, has_macro=False),
    Extension("cl_intel_printf", needs_pragma=False, has_macro=False),
    Extension("cl_nv_pragma_unroll", needs_pragma=False, has_macro=False),
)
EXTENSIONS = {extension.name: extension for extension in _TABLE}

FEATURES = (
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    *(
        f"__opencl_c_ext_{type_}_{space}_atomic_{operations}"
        for type_ in ("fp32", "fp64")
        for space in ("global", "local")
        for operations in ("add", "min_max")
    ),
)


def find_extension(name: str) -> Extension | None:
    """The sharing extensions are written in either letter case; the others only as they are."""
    if name.lower().endswith("_gl_sharing"):
        return next((known for known in _TABLE if known.name.lower() == name.lower()), None)
    return EXTENSIONS.get(name)
