"""What the checker refuses, with the exact message and place. clang must refuse it too."""

import pytest
from frontend.marked import assert_reports, cases, clang_accepts, diagnostics, in_kernel

IN_A_KERNEL = """
int count = 0; n = @cuont;
undeclared name 'cuont'; did you mean 'count'?

n = @get_globl_id(0);
undeclared function 'get_globl_id'; did you mean 'get_global_id'?

@flaot y = 1; y++;
unknown type 'flaot'; did you mean 'float'?

barrier(@CLK_LOCAL_MEM_FENSE);
undeclared name 'CLK_LOCAL_MEM_FENSE'; did you mean 'CLK_LOCAL_MEM_FENCE'?

int a; float @a;
'a' is already declared in this scope

x = @1f;
'1f' is not a valid number; write '1.0f'

n = @089;
'089' is not a valid number

n = @'\\400';
invalid escape sequence '\\400'

x = x @% 2;
cannot apply '%' to 'float' and 'int'; use fmod()

x = @~x;
cannot apply '~' to 'float'

n = @*n;
cannot apply '*' to 'int'

p @+ p;
cannot apply '+' to '__global int *' and '__global int *'

p @== l;
'__global int *' and '__local int *' point into different address spaces

p = @(global int *)l;
cannot cast '__local int *' to '__global int *': the address spaces differ

int *q = @p;
cannot convert '__global int *' to '__private int *' for the initialiser: the address spaces differ

v @+ m;
the vectors have different types, 'float4' and 'int4'; use convert_float4()

m @* x;
the scalar's type 'float' ranks above the elements of 'int4'; cast it to 'int'

n @<< m;
cannot apply '<<' to 'int' and 'int4'

x @+= v;
cannot apply '+=' to 'float' and 'float4'

v@++;
cannot apply '++' to 'float4'

v = @(float4)m;
cannot cast 'int4' to 'float4'; use convert_float4() or as_float4()

v = @(float4)(1, 2, 3);
'float4' needs 4 components, and has 3 here

v = (float4)(@m.xy, 1, 2);
'int2' cannot be a part of 'float4'; use convert_float2()

v.@xs0;
'xs0' names no components of 'float4'

v.@s4;
'.s4' reaches past the 4 components of 'float4'

v.@xxxxx;
no vector has 5 components

v.xx @= 0;
cannot modify a vector's components if one is named twice

@&v.x;
cannot take the address of a vector's component

v @? 1 : 2;
a vector condition must have integer elements, not 'float4'

m @? 1L : 2L;
the condition 'int4' and the result 'long4' need the same number and size of elements

if (@m) n = 0;
a condition must be a scalar, not 'int4'; use any() or all()

n + 1 @= 2;
cannot modify this: it is a value, not an object

const int a = 1; a@++;
cannot modify 'a': it is const

*c @= 1;
cannot modify this: it is in __constant memory

int a[2], b[2]; a @= b;
cannot modify 'a': it has the type 'int[2]'

struct { const int a; } s = {1}, t = {2}; s @= t;
cannot modify 's': it has a const member

p[@x];
a subscript must be an integer, not 'float'

struct point { int width; } s; s.@widht;
'struct point' has no member 'widht'; did you mean 'width'?

struct s { int a; } *q; q.@a;
'struct s *' is a pointer; use '->'

@max(n, 1u);
max(int, uint) is ambiguous; cast the arguments to (int, int) or (uint, uint)

@dot(v, m);
there is no overload dot(float4, int4)

@clamp(x, x);
'clamp' takes 3 arguments, not 2

@vstore4(m, 0, c);
there is no overload vstore4(int4, int, __constant int *)

@atomic_inc(&n);
there is no overload atomic_inc(__private int *)

@ctz(n);
'ctz' needs -cl-std=CL2.0 or later

@as_int(v);
there is no overload as_int(float4)

@as_int((short)n);
there is no overload as_int(short)

float step = 1; @step(x, x);
'step' is not a function; it hides the built-in function

int a[@n];
the length of an array must be a constant

int a[@-1];
the length of an array cannot be negative, and is -1

int a[2] = @1;
an array's initialiser must be a list in braces

int a[2] = {@[2] = 1};
the designator is outside 'int[2]'

void @a;
'a' cannot have the type 'void'

struct later @s;
's' cannot have the incomplete type 'struct later'

global int @g;
a function's variable cannot be in __global memory; is a '*' missing?

local int @a = 0;
'a' is in __local memory, which cannot be initialised; assign to it

static int @calls;
a static variable must be in __constant memory before OpenCL C 2.0 (-cl-std=CL2.0)

constant int a = @n;
the initialiser of a variable that outlives a call must be a constant

image2d_t @picture;
'picture' cannot be an image: only a parameter can

@atomic_int a;
'atomic_int' needs -cl-std=CL2.0 or later

unsigned @float a;
'unsigned float' is not a type of OpenCL C

@break;
'break' is not in a loop or a switch

switch (n) { default: @continue; }
'continue' is not in a loop

switch (@x) { case 1: ; }
a 'switch' needs an integer, not 'float'

switch (n) { case 1 ... 5: @case 3: ; }
there is already a case for 3

switch (n) { case @n: ; }
a case must be a constant

@case 1: ;
'case' is not in a switch

done: goto @dome;
there is no label 'dome'; did you mean 'done'?

a: @a: ;
there is already a label 'a'

return @n;
'k' is 'void' and cannot return a value

@_Static_assert(sizeof(long) == 4, "small");
the static assertion does not hold: 'small'

asm("" : @"r"(n));
an output's constraint starts with '=' or '+'
"""

AT_FILE_SCOPE = """
int @counter;
a program-scope variable must be in __constant memory before OpenCL C 2.0 (-cl-std=CL2.0)

constant int @a;
'a' is in __constant memory and needs an initialiser

constant int a = 1; constant int @a = 2;
'a' is already defined

typedef int t; typedef float @t;
't' is already the type 'int'

struct s { int a; }; struct @s { int b; };
'struct s' is already defined

struct s { int a; }; union @s *f(void);
's' is the tag of a struct

struct s { int a; float @a; };
there is already a member 'a'

struct s { int @a : 3; };
OpenCL C has no bit-fields

struct s { struct s @inner; };
the member 'inner' cannot have the incomplete type 'struct s'

struct a { int x; } @struct b { int y; };
two types in one declaration; is a ';' missing before this one?

struct s { int a __attribute__((@aligned(3))); };
an alignment is a power of two up to 4,096

int f(int); int @f(float);
'f' is already declared with other parameters

int f(int); float @f(int);
'f' is already declared to return 'int'

void f() {} void @f() {}
'f' is already defined

int f(int a) { @return; }
'f' must return a value of type 'int'

void f(int a) {} void g() { @f(); }
'f' takes 1 argument, not 0

void f(int a, @...);
OpenCL C has no variadic functions

void f(int (*g)@(int));
OpenCL C has no function types or pointers to functions

void f() { local int @a; }
only a kernel can declare a variable in __local memory

kernel int @k();
a kernel must return 'void', not 'int'

kernel void k(int *@p) {}
a kernel's pointer must be to __global, __constant or __local memory

kernel void k(global int @n) {}
a parameter cannot be in __global memory; is a '*' missing?

kernel void k(bool @b) {}
a kernel's parameter cannot have the type 'bool'

kernel void k(@read_write image2d_t i) {}
'read_write' needs -cl-std=CL2.0 or later

kernel void k(write_only image2d_t i) { @read_imagef(i, (int2)0); }
there is no overload read_imagef(write_only image2d_t, int2)

__attribute__((@reqd_work_group_size(8, 0, 1))) kernel void k() {}
'reqd_work_group_size' takes 3 positive integers
"""

# A linker refuses these, or the program goes wrong when it runs.
BEYOND_CLANG = """
int f(int); int g() { return @f(1); } kernel void k() { g(); }
'f' is declared but never defined

extern constant int a; kernel void k(global int *p) { *p = @a; }
'a' is declared but never defined

void f(int n) { goto @in; n = ({ in: 1; }); }
cannot jump into a statement expression

void f(int n) { sampler_t s = @n; }
cannot convert 'int' to 'sampler_t' for the initialiser; a sampler is made from constants

constant ulong n = @0x100000000000000000000000000000000;
'0x100000000000000000000000000000000' is too large for any integer type

constant int *constant address = @(constant int *)16;
the initialiser of a variable that outlives a call must be a constant

void f() { printf(@"%d %d", 1); }
the format converts 2 values, and the call has 1

void f(int4 m) { printf("%d", @m); }
'%d' does not print 'int4'

void f(constant char *s) { printf(@s); }
the format of 'printf' must be a constant string

kernel void k(read_only @pipe int p) {}
pipes are not supported ('pipe')

void f() { @queue_t q; }
device-side enqueue is not supported ('queue_t')

void f(global atomic_int *a) { @*a = 1; }
an 'atomic_int' is only accessed by the atomic_* functions

typedef int t __attribute__((@vector_size(128)));
OpenCL C has no vector of 32 'int'
"""


@pytest.mark.parametrize(("body", "message"), cases(IN_A_KERNEL))
def test_a_fault_in_a_kernel_is_named_and_placed(body, message):
    assert_reports(in_kernel(body), message, "-cl-std=CL1.2")


@pytest.mark.parametrize(("source", "message"), cases(AT_FILE_SCOPE))
def test_a_faulty_declaration_is_named_and_placed(source, message):
    assert_reports(source, message, "-cl-std=CL1.2")


@pytest.mark.parametrize(("source", "message"), cases(BEYOND_CLANG))
def test_what_cannot_be_translated_is_named_and_placed(source, message):
    assert_reports(source, message, "-cl-std=CL2.0")


@pytest.mark.slow
def test_clang_refuses_the_same_programs():
    assert clang_accepts(in_kernel("p[0] = min(n, 1);"))
    sources = [in_kernel(case.values[0]) for case in cases(IN_A_KERNEL)]
    sources += [case.values[0] for case in cases(AT_FILE_SCOPE)]
    assert [source for source in sources if clang_accepts(source.replace("@", ""))] == []


def test_one_run_reports_every_fault_and_none_twice():
    body = "unknown a = 1;\na++;\nn = b;\nn = b + 1;\nif (v)\n    x = m;\nelse *c = 0;"
    assert [d.line - 2 for d in diagnostics(in_kernel(body))] == [1, 3, 5, 6, 7]


def test_a_redeclaration_points_to_the_first():
    (error,) = diagnostics("constant int a = 1;\nvoid a(void);")
    assert [(note.message, note.line, note.column) for note in error.notes] == [
        ("it was declared here", 1, 14)
    ]
