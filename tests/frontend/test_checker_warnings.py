"""What the checker accepts with a warning, and what needs an extension."""

import pytest
from frontend.marked import assert_reports, cases, diagnostics, in_kernel

WARNED = """
global float *f = @p;
'__global int *' is converted to '__global float *' without a cast, for the initialiser

const int a = 1; int *q = @&a;
converting 'const int *' to 'int *' for the initialiser drops a qualifier

p = @n;
'int' is converted to '__global int *' without a cast, for the assignment

atomic_add(@(global float *)p, 1);
'__global float *' is converted to '__global volatile int *' without a cast, for argument 1 of 'atomic_add'

int a[1] = {1, @2};
too many values for 'int[1]'; the rest are ignored

char s[2] = @"abc";
the string is cut to 2 characters

int a __attribute__((@alined(8)));
unknown attribute 'alined' is ignored; did you mean 'aligned'?

typedef struct { char a; int b; } t __attribute__((@packed));
'packed' has no effect on a typedef

printf("%f", @n);
'%f' does not print 'int'; the value is converted
"""  # noqa: E501

TOLERATED = """
x = @fmax(x, 0.0);
fmax(float, double) is ambiguous; it is taken as fmax(float, float)

x = @sqrt(n);
sqrt(int) is ambiguous; it is taken as sqrt(float)

v = v @* 0.5;
the scalar's type 'double' ranks above the elements of 'float4'; it is taken as 'float'

float4 w = @{1, 2};
'float4' needs 4 components; the others are taken as zero

@register int a;
OpenCL C has no 'register'; it is ignored

long @long a;
'long long' is reserved in OpenCL C; as in the drivers, it has 128 bits

{ local int @a; }
a __local variable belongs in the outermost block of its kernel

static const int @a = 1;
a static variable must be in __constant memory before OpenCL C 2.0; it is put there
"""


@pytest.mark.parametrize(("body", "message"), cases(WARNED))
def test_a_doubtful_construct_gets_a_warning(body, message):
    assert_reports(in_kernel(body), message, severity="warning")
    assert diagnostics(in_kernel(body).replace("@", ""), "-w") == []


@pytest.mark.parametrize(("body", "message"), cases(TOLERATED))
def test_what_only_some_compilers_accept_is_an_error_under_strict(body, message):
    assert_reports(in_kernel(body), message, "-cl-std=CL1.2", "warning")
    assert_reports(in_kernel(body), message, "--strict")


@pytest.mark.parametrize(
    ("body", "what", "extension", "options"),
    [
        ("half @h;", "a value of type 'half'", "cl_khr_fp16", ""),
        ("x = @1.0h;", "a 'half' constant", "cl_khr_fp16", ""),
        ("x = @*(global half *)p;", "a value of type 'half'", "cl_khr_fp16", ""),
        ("@double d;", "'double'", "cl_khr_fp64", "-cl-std=CL1.1"),
        ("@double2 d;", "'double2'", "cl_khr_fp64", "-cl-std=CL1.1"),
        (
            "@atom_or((global long *)p, 1);",
            "'atom_or' on 'long'",
            "cl_khr_int64_extended_atomics",
            "",
        ),
        (
            "@atom_inc(l);",
            "'atom_inc' on 'int'",
            "cl_khr_local_int32_base_atomics",
            "-cl-std=CL1.0",
        ),
        ("@get_sub_group_id();", "'get_sub_group_id'", "cl_khr_subgroups", "-cl-std=CL2.0"),
        (
            "*(global char *)p @= 1;",
            "storing a 'char' through a pointer",
            "cl_khr_byte_addressable_store",
            "-cl-std=CL1.0",
        ),
    ],
)
def test_a_feature_follows_the_pragma_of_its_extension(body, what, extension, options):
    source, pragma = in_kernel(body), f"#pragma OPENCL EXTENSION {extension} : "
    missing = f"{what} needs {extension}; add '{pragma}enable'"
    assert_reports(source, missing, options, "warning")
    assert_reports(source, missing, f"{options} --strict")
    disabled = f"{what} needs {extension}, which is disabled"
    assert_reports(f"{pragma}disable\n{source}", disabled, options)
    assert diagnostics(f"{pragma}enable\n{source.replace('@', '')}", f"{options} --strict") == []


def test_half_needs_no_pragma_as_a_storage_format():
    body = "global half *h = (global half *)p + 1; vstore_half(vload_half(0, &h[1]), 0, h);"
    assert diagnostics(in_kernel(body), "--strict") == []


def test_atomic_with_a_64_bit_integer_names_the_proper_spelling():
    pragma = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    source = pragma + in_kernel("@atomic_add((global ulong *)p, 1);")
    message = "'atomic_add' is for 32-bit integers; the 64-bit function is 'atom_add'"
    assert_reports(source, message, severity="warning")
    assert_reports(source, message, "--strict")
