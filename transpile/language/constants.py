"""The values of the `CLK_*` macros and the memory-model enumerators.

Programs, generated code and the runtime all agree on these. The image values are those of the
OpenCL host API.
"""

FENCES = {"LOCAL": 1, "GLOBAL": 2, "IMAGE": 4}  # CLK_*_MEM_FENCE

MEMORY_ORDERS = {"relaxed": 0, "acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}
MEMORY_SCOPES = {
    "work_item": 0,
    "work_group": 1,
    "device": 2,
    "all_svm_devices": 3,
    "all_devices": 3,
    "sub_group": 4,
}

# A sampler is the bitwise or of one of each.
COORDINATES = {"FALSE": 0, "TRUE": 1}  # CLK_NORMALIZED_COORDS_*
ADDRESSING = {"NONE": 0, "CLAMP_TO_EDGE": 2, "CLAMP": 4, "REPEAT": 6, "MIRRORED_REPEAT": 8}
FILTERS = {"NEAREST": 0x10, "LINEAR": 0x20}

CHANNEL_ORDERS = {
    "R": 0x10B0,
    "A": 0x10B1,
    "RG": 0x10B2,
    "RA": 0x10B3,
    "RGB": 0x10B4,
    "RGBA": 0x10B5,
    "BGRA": 0x10B6,
    "ARGB": 0x10B7,
    "INTENSITY": 0x10B8,
    "LUMINANCE": 0x10B9,
    "Rx": 0x10BA,
    "RGx": 0x10BB,
    "RGBx": 0x10BC,
    "DEPTH": 0x10BD,
    "sRGB": 0x10BF,
    "sRGBx": 0x10C0,
    "sRGBA": 0x10C1,
    "sBGRA": 0x10C2,
    "ABGR": 0x10C3,
}
CHANNEL_TYPES = {
    "SNORM_INT8": 0x10D0,
    "SNORM_INT16": 0x10D1,
    "UNORM_INT8": 0x10D2,
    "UNORM_INT16": 0x10D3,
    "UNORM_SHORT_565": 0x10D4,
    "UNORM_SHORT_555": 0x10D5,
    "UNORM_INT_101010": 0x10D6,
    "SIGNED_INT8": 0x10D7,
    "SIGNED_INT16": 0x10D8,
    "SIGNED_INT32": 0x10D9,
    "UNSIGNED_INT8": 0x10DA,
    "UNSIGNED_INT16": 0x10DB,
    "UNSIGNED_INT32": 0x10DC,
    "HALF_FLOAT": 0x10DD,
    "FLOAT": 0x10DE,
}

SUB_GROUP_SIZE = 32  # on both targets: consecutive local linear ids

# A checked launch takes a block of 64-bit words: these fields, for the first fault, and then the
# size in bytes of each argument. A `site` is the index of a token. An `object` is the token that
# names a variable, or the complement of a parameter's position.
FAULT_FIELDS = (
    *("kind", "group", "site", "item", "use", "other_site", "other_item", "other_use"),
    *("object", "object_size", "offset", "size", "alignment"),
)
FAULTS = ("none", "outside", "wild", "misaligned", "race", "abandoned", "divergent", "memory")
USES = ("read", "write", "update", "atomic", "atomic_load", "swap", "copy_from", "copy_to")
