"""Small programs from C's grammar, written with no regard for types.

A good share happen to be valid, in ways that no person would write. A program declares only the
names that it uses.
"""

import re

# In a rule, <name> stands for another rule. The first choice of each ends the recursion.
RULES = {
    "integer": "int | uint | char | uchar | short | long | ulong | bool | size_t | enum e",
    "scalar": "<integer> | <integer> | float | double | half",
    "vector": "int4 | float4 | float3 | uchar4 | long2 | short8 | half2 | double2 | uint4 | int2",
    "type": "int | <scalar> | <scalar> | <vector> | S | union U | T | __typeof__(<e>) | void | A",
    "space": " | | | global | local | constant | private",
    "qualifier": " | | | | const | volatile | const volatile",
    "name of type": "<type> | <scalar> | <vector> | <space> <qualifier> <type> * | <type>[2]",
    "number": "0 | 1 | 2 | 3 | -1 | 7u | 255 | 1L << 40 | 0x80000000 | 'a' | true | E1 | INT_MIN"
    " | 0.5f | 1.0 | 1e40f | 2.5h | NAN | 1e-45f | ULONG_MAX | N",
    "place": "n | n | u | b | ch | g | x | d | h | en | v | m | m | t | uc | s | un | a | p | q | l"
    " | c | K | table | vp | cs | ps | vol | pk | at | <place>.<part> | <place>[<e>] | *<place>"
    " | (<place>) | ps-><part> | s.<part> | m.<lanes> | v.<lanes> | t.<lanes> | vp-><lanes> | p[n]"
    " | a[<e>] | pk.w | pk.i | un.<part> | cs.<part> | vp[n].<lanes> | m[<e>] | vol.<lanes>",
    "part": "i | f | w | r | j | r[1] | w.<lanes> | <lanes>",
    "lanes": "x | y | z | xy | wzyx | lo | hi | odd | s01 | xx | xyz | hi.x",
    "op": "+ | - | * | / | % | << | >> | & | ^ | BAR",
    "test": "< | == | != | >= | && | BARBAR",
    "function": "abs | sqrt | clz | any | convert_int4 | convert_uchar_sat | as_float | as_int4"
    " | length | isnan | get_global_id | twice | id | SQUARE | atomic_inc | atomic_load"
    " | to_global",
    "function of two": "min | max | pow | dot | rotate | vload4 | vload_half | atomic_add | fract"
    " | atom_max | shuffle | step | ldexp | atomic_fetch_add",
    "e": "n | <place> | <place> | <place> | <number> | <number> | <e> <op> <e> | <e> <op> <e>"
    " | <e> <test> <e> | (<e>) | (<e>, <e>) | -<e> | !<e> | ~<e> | + <e> | &<place> | <place>++"
    " | --<place> | (<place> = <e>) | (<place> <op>= <e>) | (<e> ? <e> : <e>) | (<e> ?: <e>)"
    " | (<name of type>)<e> | (<vector>)(<e>) | (<vector>)(<e>, <e>) | (<name of type>)<braces>"
    ' | sizeof(<e>) | sizeof(<name of type>) | vec_step(<e>) | (<e>).<lanes> | "ab" | NULL'
    " | <function>(<e>) | <function of two>(<e>, <e>) | select(<e>, <e>, <e>) | make(<e>).<part>"
    " | ({ <statement> <e>; }) | (<e>).<part> | (<e>)[<e>] | _Alignof(<name of type>)",
    "constant": "1 | <number> | <number> | <number> <op> <number> | K | sizeof(<e>) | <e>",
    "braces": "{0} | {} | {<item>} | {<item>, <item>} | {<item>, <item>, <item>,}",
    "item": "1 | <constant> | <constant> | <e> | <braces> | .<part> = <item>"
    " | [<constant>] = <item> | [0 ... 1] = <item>",
    "declarator": "z | z | z | *z | *<qualifier> z | z[<constant>] | z[] | z[2][2] | (*z)[2]"
    " | *z[2] | z __attribute__((aligned(16))) | (z) | y, z | *y, z[2]",
    "storage": " | | | | | | static | typedef | extern",
    "definition": "struct { <member> } | struct w { <member> <member> }"
    " | union { <member> <member> } | enum { Z = <constant>, Y }"
    " | struct __attribute__((packed)) { <member> <member> }",
    "member": "int i; | <qualifier> <type> i; | <type> f, r[2]; | <type> *j; | <definition> w;"
    " | <definition>; | <space> <type> *r;",
    "specifiers": "<storage> <space> <qualifier> <type> | <qualifier> <type>"
    " | <storage> <definition>",
    "declaration": "int z; | <specifiers> <declarator>; | <specifiers> <declarator> = <item>;"
    " | <specifiers> <declarator> = <braces>; | <type> z = <e>; | <definition> z = <braces>;",
    "use": " | p[0] = sizeof(z); | <place> = z; | z = <e>; | z.<part> = <e>; | p[0] = z[<e>];",
    "statement": "; | <e>; | <e>; | <place> = <e>; | <place> = <e>; | <place> <op>= <e>;"
    " | p[0] = <e>; | { <declaration> <use> } | if (<e>) <statement>"
    " | if (<e>) <statement> else <statement>"
    " | while (<e>) { <statement> break; } | do <statement> while (<e>); | return;"
    " | for (<declaration> <e>; <e>) <statement> | for (;; <e>) { <statement> continue; }"
    " | switch (<e>) { case <constant>: <declaration> <use> default: <statement> }"
    " | { goto over; <declaration> over: <use> } | barrier(CLK_LOCAL_MEM_FENCE);"
    ' | printf("%d %f", <e>, <e>); | printf("%v4d %s", <e>, <e>);',
    "body": "<statement> | <statement> | <statement> <statement> | <declaration> <use>",
    "outer": " | | | | | | <storage> constant <type> <declarator> = <item>; | <declaration>"
    " | constant <definition> z = <braces>;"
    " | <qualifier> <name of type> f(<qualifier> <type> <declarator>) { return z; }",
}
CHOICES = {
    name: [choice.strip().replace("BAR", "|") for choice in rule.split("|")]
    for name, rule in RULES.items()
}

# What declares each name: at file scope, as a parameter, or in the kernel.
GLOBALS = {
    "N": "#define N 2\n",
    "SQUARE": "#define SQUARE(x) ((x) * (x))\n",
    "e|E1": "enum e { E0, E1 };",
    "T": "typedef const short T;",
    "A": "typedef float A[2];",
    "S": "typedef struct { int i; float f; float4 w; char r[2]; union { long j; }; } S;",
    "U": "union U { int i; float f; uchar4 w; short r[2]; };",
    "P": "struct __attribute__((packed)) P { char c; int i; int2 w; };",
    "K": "constant int K = 3;",
    "table": "constant float table[3] = { 1, 2 };",
    "cs": "constant S cs = { 1, 2 };",
    "twice": "float twice(float x) { return 2 * x; }",
    "id": "global int *id(global int *x) { return x; }",
    "make": "S make(int i) { S s = { i }; return s; }",
}
PARAMETERS = {
    "n": "int n",
    "x": "float x",
    "v": "float4 v",
    "c": "constant int *c",
    "l": "local uint *l",
    "vp": "global int4 *vp",
    "ps": "global S *ps",
    "at": "global atomic_int *at",
}
LOCALS = {
    "u": "uint u = 1;",
    "b": "bool b = p[0];",
    "ch": "char ch = p[1];",
    "g": "long g = p[2];",
    "d": "double d = p[3];",
    "h": "half h = p[4];",
    "en": "enum e en = E1;",
    "m": "int4 m = p[5];",
    "t": "float3 t = p[6];",
    "uc": "uchar4 uc = 1;",
    "s": "S s = { 1 };",
    "un": "union U un = { 1 };",
    "a": "int a[3] = { 1 };",
    "q": "void *q = 0;",
    "vol": "volatile int4 vol = 1;",
    "pk": "struct P pk = { 1 };",
}


def expand(random, rule, depth):
    choices = CHOICES[rule]
    text = random.choice(choices) if depth > 0 else choices[0]
    return re.sub(
        r"<([a-z][a-z ]*)>",
        lambda inner: expand(random, inner[1], depth - (len(CHOICES[inner[1]]) > 24)),
        text,
    )


def used(table, text):
    return [line for names, line in table.items() if re.search(rf"(?<![.>])\b({names})\b", text)]


def program(random):
    outer, body = expand(random, "outer", 3), expand(random, "body", random.choice((3, 4, 4, 5)))
    parameters = ", ".join(["global int *p", *used(PARAMETERS, body)])
    lines = "\n    ".join([*used(LOCALS, body), body])
    text = f"{outer}\nkernel void k({parameters})\n{{\n    {lines}\n}}\n"
    return "\n".join([*used(GLOBALS, " ".join([text, *used(GLOBALS, text)])), text])
