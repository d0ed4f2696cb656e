"""A whole random kernel and its launch, from a seed.

Every kernel has the same buffers. Each work-item ends by mixing all its variables into one word
of `out`; that buffer and the atomic counters are the result.
"""

import hashlib
import json
import math
from dataclasses import dataclass
from random import Random

from .fragments import INT, LONG, UINT, ULONG, Code, Function, Int, Place, Record, Scope, fill, line
from .long_long import LongLong
from .statements import Statements

_PRAGMAS = "".join(
    f"#pragma OPENCL EXTENSION cl_khr_int64_{level}_atomics : enable\n"
    for level in ("base", "extended")
)
_GROUPS = [
    (1,),
    (7,),
    (16,),
    (32,),
    (33,),
    (64,),
    (96,),
    (128,),
    (8, 4),
    (5, 3),
    (16, 4),
    (4, 2, 3),
]
_WHOLE_WARPS = [(64,), (128,), (128,), (16, 8)]
_ID_TYPES = ("int", "uint", "size_t", "const int")
_LINEAR = "(uint)(get_{0}(0) + get_{1}(0) * (get_{0}(1) + get_{1}(1) * get_{0}(2)))"


@dataclass(frozen=True)
class Case:
    name: str
    size: list
    local: list
    offset: list
    code: Code | str

    @property
    def source(self):
        """The code, indented by its braces."""
        lines, depth = [], 0
        for text in map(str.strip, str(self.code).splitlines()):
            lines.append("    " * (depth - text.startswith("}")) + text)
            depth += text.count("{") - text.count("}")
        return "\n".join(lines) + "\n"

    @property
    def local_arguments(self):
        """The size in bytes of each."""
        return [4 * math.prod(self.local)] * ("local uint *scratch" in str(self.code))

    @property
    def digest(self):
        return hashlib.sha256(self.saved(None).encode()).hexdigest()[:16]

    def saved(self, expected):
        launch = {key: getattr(self, key) for key in ("name", "size", "local", "offset")}
        return f"// {json.dumps(launch | {'expected': expected})}\n{self.source}"


def load(text):
    """The case that `saved` wrote, and the checksum that it should give."""
    first, _, code = text.partition("\n")
    launch = json.loads(first.removeprefix("//"))
    expected = launch.pop("expected")
    return Case(code=code, **launch), expected


def generate(seed):
    random = Random(seed)
    writer = Statements(random, seed)
    local = list(random.choice(_WHOLE_WARPS if writer.lean and writer.chance(0.7) else _GROUPS))
    size = [side * random.randint(1, 7 if len(local) == 1 else 3) for side in local]
    offset = [random.randrange(50) * (seed % 4 == 0 and not writer.lean) for _ in local]
    writer.group_size = math.prod(local)
    for _ in range(0 if writer.lean else random.randrange(3)):
        _record(writer)
    for _ in range(random.randrange(2 if writer.lean else 3)):
        _helper(writer)
    if writer.chance(0.15):
        _recursion(writer)
    kernel = _kernel(writer, f"k{seed}", offset, cooperative=random.random() < 0.5)
    return Case(f"k{seed}", size, local, offset, Code([_PRAGMAS, *writer.definitions, kernel]))


def generate_long_long(seed):
    """A kernel of nothing but `long long`."""
    writer = Statements(Random(seed), seed)
    words = ["in[id]", "in[id + 64]"]
    places = [Place(word, UINT) for word in words] + [Place("n", INT)]
    places += [Place(f"upsample({words[0]}, {words[1]})", ULONG), Place("(in[id] - 4L)", LONG)]
    blocks = [LongLong(writer, Scope(places)).block() for _ in range(8)]
    body = Code([line("{\n$out[id] = out[id] * 1000003 + mix;\n}", block) for block in blocks])
    head = f"""kernel void k{seed}(global ulong *out, global const uint *in, global int *narrow,
        global long *wide, global uint *tickets, int n)"""
    kernel = fill(head + "\n{\nsize_t id = get_global_id(0);\n$}", body)
    return Case(f"k{seed}", [64], [16], [0], Code([*writer.definitions, kernel]))


def _record(writer):
    name, fields, members, layout = writer.global_name("S"), [], [], []
    for field in "abc"[: writer.pick(2, 3)]:
        type_ = writer.random.choice([t for t in writer.types if t.width <= 4])
        if writer.records and field == "b":
            inner = writer.records[0]
            fields.append(f"{inner.name} {field};")
            members += inner.places(f"{field}.")
            layout.append(inner.layout)
        elif writer.chance(0.3):
            fields.append(f"{type_} {field}[2];")
            members.append(Place(f"{field}[$ & 1]", type_))
            layout.append((type_, type_))
        else:
            fields.append(f"{type_} {field};")
            members.append(Place(field, type_))
            layout.append(type_)
    writer.define(f"typedef struct {{ {' '.join(fields)} }} {name};")
    writer.records.append(Record(name, tuple(members), tuple(layout)))


def _helper(writer):
    """A pure function, or a procedure that updates something through a pointer."""
    name, prefix = writer.global_name("f"), writer.pick("", "static ", "static inline ")
    if writer.chance(0.6):
        result, *parameters = writer.random.choices(writer.types, k=3)
        places = [Place(word, type_) for word, type_ in zip("ab", parameters, strict=True)]
        places += [
            Place(f"(uint)get_{writer.pick('global', 'local')}_id(0)", UINT, writable=False)
        ] * writer.chance(0.3)
        scope = Scope(places, exits=("return $;",), result=result)
        body, value = writer.block(scope, 2, 1), writer.value(result, scope)
        head = f"{prefix}{result} {name}({parameters[0]} a, {parameters[1]} b)"
        writer.define(head + "\n{\nuint step = 0;\n$return $;\n}", body, value)
        writer.functions.append(Function(name, result, tuple(parameters)))
        writer.varying += [name] * writer.varies(f"{body}{value}")
        return
    kind = writer.random.choice(writer.records or writer.types)
    record = isinstance(kind, Record)
    places = kind.places("p->") if record else [Place("p[0]", kind)] * 2
    body = writer.block(Scope([*places, Place("a", UINT)], exits=("return;",)), 2, 1)
    head = f"{prefix}void {name}({kind.name if record else kind} *p, uint a)"
    writer.define(head + "\n{\nuint step = 0;\n$}", body)
    writer.procedures.append((name, kind))
    writer.varying += [name] * writer.varies(body)


def _recursion(writer):
    """Two functions that call each other. The peers refuse that, and get the same as a loop."""
    first, second = writer.global_name("f"), writer.global_name("f")
    step = writer.value(UINT, Scope([Place("a", UINT), Place("b", UINT)]), 1)
    template = f"""#ifdef PEER
        uint {first}(uint a, uint b)
        {{
        uint sum = 0;
        for (b %= 5; b; b--) {{ sum += a; a = $; }}
        return sum + a;
        }}
        #else
        uint {second}(uint *a, uint b);
        uint {first}(uint a, uint b) {{ return b % 5 ? {second}(&a, b % 5) : a; }}
        uint {second}(uint *to, uint b) {{ uint a = *to; return {first}($, b - 1) + *to; }}
        #endif"""
    writer.define(template, step, step)
    writer.functions.append(Function(first, UINT, (UINT, UINT)))
    writer.varying += [first] * writer.varies(step)


def _counters(writer, name, bits):
    operations = writer.random.choices(["add", "min", "max", "and", "or", "xor"], k=2)
    if writer.chance(0.6):  # one operation on the whole buffer allows more tuning
        operations[1] = operations[0]
    type_ = Int(bits, writer.chance(0.5))
    writer.counters.append((name, type_, operations))
    return type_


def _kernel(writer, name, offset, *, cooperative):
    narrow, wide = _counters(writer, "narrow", 32), _counters(writer, "wide", 64)
    table = writer.global_name("table")
    writer.define(
        f"constant short {table}[4] = {{-7, 300, 0x7fff, {writer.random.randrange(99)}}};"
    )
    varying = ["lid", "in[id % 61]", "in[((uint)id + $) % 64]", "(uint)get_global_id(0)"]
    varying += ["(uint)get_global_id(1)", "in[id]", "in[id + 3]", "in[2 * id]", "(uint)id"]
    scope = Scope(
        [Place(text, UINT, writable=False) for text in varying]
        + [Place("vload4(id % 15, in + 1)", UINT.but(width=4), writable=False)] * writer.vectors
        + [Place(text, UINT, writable=False, uniform=True) for text in ("group", "in[group]")]
        + [Place(f"{table}[$ & 3]", Int(16, True), writable=False, uniform=True)]
        + [Place("n", INT, writable=False, uniform=True), Place("out[id]", ULONG, private=False)],
        exits=() if cooperative else ("{ out[id] ^= $; return; }",),
        in_kernel=True,
        together=cooperative,
    )
    opening, closing = _cooperation(writer) if cooperative else ("", "")
    given = len(scope.places)
    body = [
        writer.declaration(scope, type_=type_)
        for type_ in writer.random.sample(writer.types, 2 if writer.lean else 4)
    ]
    if writer.records:
        body.append(writer.record_declaration(scope))
    body.append(writer.block(scope, writer.pick(3, 4, 5) - writer.lean, 2))
    for place in dict.fromkeys(scope.places[given:]):
        value = place.text.replace("$", "lid")
        lanes = [f"{value}.s{lane:x}" for lane in range(place.type.width)]
        terms = [f"(ulong){lane} * {2 * k + 1}" for k, lane in enumerate(lanes)]
        total = " + ".join(terms) if len(lanes) > 1 else value
        body.append(line(f"sum = sum * 1000003 + {total};"))
    ids = _ids(writer, offset, cooperative=cooperative)
    template = f"""
        kernel void {name}(global ulong *out, global const uint *in, global {narrow} *narrow,
            global {wide} *wide, global uint *tickets, int n{", local uint *scratch" * cooperative})
        {{
        {ids}
        uint step = 0;
        ulong sum = 0;
        $$$out[id] += sum + step;
        }}"""
    return fill(template, opening, Code(body), closing)


def _ids(writer, offset, *, cooperative):
    """Declares `id`, `lid` and `group`, in the ways that kernels do and optimisers look for."""
    flat = offset == [0]
    if not cooperative and writer.chance(0.6):  # the kernel cannot tell how it is grouped
        x, y, z = (
            f"get_global_id({k})" + f" - {n}" * (n > 0) for k, n in enumerate([*offset, 0, 0][:3])
        )
        linear = [
            x,
            "y * (int)get_global_size(0) + x",
            "x + get_global_size(0) * (y + get_global_size(1) * z)",
        ]
        lines = [f"int x = {x}, y = {y}, z = {z};"] * (len(offset) > 1)
        lines.append(f"{writer.pick(*_ID_TYPES)} id = {linear[len(offset) - 1]};")
        lines.append(f"const uint lid = id % {writer.group_size}, group = n - 2;")
    elif flat:
        lines = ["const uint lid = get_local_id(0), group = get_group_id(0);"]
        lines.append(f"{writer.pick(*_ID_TYPES)} id = get_global_id(0);")
    else:
        lines = [f"const uint lid = {_LINEAR.format('local_id', 'local_size')};"]
        lines.append(f"const uint group = {_LINEAR.format('group_id', 'num_groups')};")
        lines.append(f"const uint id = group * {writer.group_size} + lid;")
    if not cooperative and writer.chance(0.4):
        lines.append(
            f"if (get_global_id(0) + n >= get_global_size(0) + {offset[0]}) return;"
            if writer.chance(0.5)
            else "if (id >= n * 23) return;"
        )
    return "\n".join(lines)


def _cooperation(writer):
    """Declares what a group shares, and at the end reads its local counters."""
    size, barrier = writer.group_size, "barrier(CLK_LOCAL_MEM_FENCE);"
    if not writer.lean and writer.chance(0.7):
        writer.exchange = writer.global_name("exchange")
        writer.define(
            f"uint {writer.exchange}(local uint *slots, uint lid, uint value)\n{{\n"
            f"slots[lid] = value;\n{barrier}\nvalue -= slots[(lid + 1) % {size}] * 3;\n{barrier}\n"
            "return value;\n}"
        )
    opening = [line(f"local {writer.tile} tile[{size}];")]
    opening.append(line(f"global ulong *ours = out + group * {size};"))
    if writer.chance(0.5):
        return Code(opening), ""
    type_ = _counters(writer, "tally", writer.pick(32, 32, 64))
    opening.append(
        line(
            f"local {type_} tally[8];\nfor (uint i = lid; i < 8; i += {size})\n"
            f"tally[i] = in[i] * 0x10001UL;\n{barrier}"
        )
    )
    return Code(opening), line(f"{barrier}\nsum ^= tally[id % 8];")
