"""Random kernels made of what lanes treat specially: strides, guards, masks, jumps and barriers.

Each is free of races and of undefined behaviour, so optimising it must change no result.
"""

import random

ITEMS = 1024  # more than any launch has
SLOTS = 8  # of the output, for each work-item
LAUNCHES = [
    ((192,), (64,)),
    ((300,), (100,)),
    ((48, 6), (16, 2)),
    ((72, 4), (36, 2)),
    ((16, 4, 4), (8, 2, 2)),
    ((256,), (256,)),
]
_TYPES = ("int", "uint", "long", "ulong", "uchar", "short")
_IDS = ("x", "ux", "wx", "id")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = lambda *choices: self.random.choice(choices)
        self.size, self.local = self.pick(*LAUNCHES)
        self.grouped = self.random.random() < 0.6
        self.counters = []

    def same(self):
        """A value that all work-items have."""
        return self.pick("n", "3", "17", "(n + 20)", "u", "(int)in[5] % 9", *self.counters)

    def stepping(self):
        own, same = self.pick(*_IDS, *["lx"] * self.grouped), self.same()
        forms = ["{0}", "{0} + {1}", "{0} - {1}", "2 * {0} + 1", "{1} - {0}", "(uint)({0} - 5)"]
        forms += ["(long)(uint)({0} - {1})", "({0} << 2)", "(int)({0} + 0x7ffffff0u)", "p"]
        return f"({self.pick(*forms).format(own, same)})"

    def index(self):
        own, same = self.pick(*_IDS), self.same()
        return self.pick(
            own,
            f"{own} + ({same} & 7)",
            f"3 * {own} + 2",
            f"{ITEMS} - {own}",
            f"clamp(x - {same}, 0, 40)",
            f"{own} % (n + 60)",
            "wx / (n + 40)",
            f"{self.variable()} & 1023",
            f"{same} & 31",
        )

    def variable(self):
        return self.pick("a", "b", "c", "v.x", "v.w", "s.low", "s.high", "q.y", "q.z")

    def value(self, depth=2):
        if not depth:
            return self.pick(self.variable, self.variable, self.stepping, self.same)()
        left, right = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            lambda: f"((ulong){left} {self.pick('+', '-', '*', '^')} {right})",
            lambda: f"((uint){left} {self.pick('+', '|', '>>', '<<')} (uint){right})",
            lambda: f"({left} {self.pick('/', '%')} (({right} & 63) + 1))",
            lambda: f"({self.pick(*_TYPES)}){left}",
            lambda: f"({self.test(0)} ? (long){left} : (long){right})",
            lambda: f"in[{self.index()}]",
            lambda: f"((global const uchar4 *)in)[{self.index()}].{self.pick(*'xyzw')}",
            lambda: f"((global const short *)in)[{self.index()}]",
            lambda: f"table[{self.pick(self.same, self.variable)()} & 3]",
            lambda: f"first_over(in + ({self.index()}), {left})",
            lambda: f"(x > 0 ? in[ux - 1] : {left})",
        )()

    def test(self, depth=1):
        order = self.pick("<", "<=", ">", ">=", "==", "!=")
        if depth and self.random.random() < 0.3:
            return f"({self.test(0)} {self.pick('&&', '||')} {self.test(0)})"
        return self.pick(
            lambda: f"({self.stepping()} {order} {self.same()})",
            lambda: f"({self.same()} {order} {self.stepping()})",
            lambda: f"({self.same()} {order} {self.same()})",
            lambda: f"({self.variable()} & {self.pick(1, 6, 15)})",
            lambda: f"(in[{self.index()}] & 1)",
        )()

    def simple(self):
        slot = self.random.randrange(SLOTS)
        return self.pick(
            lambda: f"{self.variable()} {self.pick('=', '^=')} {self.value()};",
            lambda: f"{self.variable()} {self.pick('=', '^=')} {self.value()};",
            lambda: f"u = {self.same()} & 31;",
            lambda: f"p = {self.pick('x + 1', 'p + 2', '2 * x', 'n')};",
            lambda: f"out[{slot} * {ITEMS} + id] += {self.value()};",
            lambda: f"rows[id] = (uint4)({self.variable()}, rows[id].x, v.zy);",
            lambda: f"table[{self.pick(self.same, self.variable)()} & 3] = {self.value(1)};",
            lambda: (
                f"q = {self.pick('add_sat(q, q.wzyx)', 'q.yzwx - (uchar)a', 'convert_uchar4(v)')};"
            ),
            lambda: f"v = {self.pick('v.yzwx + 1', 'select(v, ~v, v > 99)', 'vload4(id, in)')};",
            lambda: (
                f"atomic_add(&sums[{self.pick('0', self.variable())} & 3], (uint){self.value(1)});"
            ),
            lambda: f"atomic_max(most, (int){self.value(1)});",
            lambda: "swap(&s);",
        )()

    def block(self, depth, *, looping=False, together=False):
        count = self.random.randint(1, 3) if depth < 3 else 5
        return "\n".join(self.statement(depth, looping, together) for _ in range(count))

    def statement(self, depth, looping, together):
        """`together`: every work-item that has not returned gets here."""
        roll = self.random.random()
        if together and roll < 0.3:
            neighbour = f"(lid + {self.pick(1, 5)}) % count"
            return (
                f"tile[lid] = {self.value(1)};\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                f"{self.variable()} = tile[{neighbour}];\nbarrier(CLK_LOCAL_MEM_FENCE);"
            )
        if not depth or roll > 0.75:
            return self.simple()
        if roll > 0.68:
            jumps = ["break", "continue"] * 2 * (looping and not together)
            return f"if ({self.test()} && {self.test(0)}) {self.pick('return', *jumps)};"
        if roll > 0.5:
            return self.loop(depth, together)
        if roll > 0.45:
            arms = [f"case {k}: {self.simple()} {self.pick('break;', '')}" for k in range(3)]
            return f"switch ({self.value(0)} & 3) {{\n{' '.join(arms)}\n}}"
        arms = [self.block(depth - 1, looping=looping and not together) for _ in range(2)]
        otherwise = f" else {{\n{arms[1]}\n}}" * self.pick(0, 1)
        return f"if {self.test()} {{\n{arms[0]}\n}}{otherwise}"

    def loop(self, depth, together):
        k = f"k{depth}"
        start, stop = self.pick(
            ("0", "3"), ("0", "n"), ("0", f"({self.variable()} & 3)"), ("x", "60")
        )
        even = stop in ("3", "n")
        self.counters += [k] * even
        body = self.block(depth - 1, looping=True, together=together and even)
        self.counters = [name for name in self.counters if name != k]
        after = self.pick("", f"a ^= {k};")
        head = f"for ({k} = {start}; {k} < {stop}; {k} += {13 if start == 'x' else 1})"
        return f"{head} {{\n{body}\n}}\n{after}"

    def kernel(self):
        shared = """
            local uint tile[256];
            int lx = get_local_id(0), lid = LINEAR(local);
            int count = get_local_size(0) * get_local_size(1) * get_local_size(2);
            tile[lid] = 0;
        """
        return f"""
        #define ROW(of) (get_##of##_id(2) * get_##of##_size(1) + get_##of##_id(1))
        #define LINEAR(of) (ROW(of) * get_##of##_size(0) + get_##of##_id(0))
        typedef struct {{ short low; ulong high; }} Pair;
        void swap(Pair *s) {{ short low = s->low; s->low = s->high; s->high = low; }}
        int first_over(global const uint *from, uint least) {{
            for (int k = 0; k < 3; k++) if (from[k] > least) return k;
            return -1;
        }}
        kernel void k(global ulong *out, global uint4 *rows, global uint *sums, global int *most,
                      global const uint *in, int n) {{
            int x = get_global_id(0), k1, k2, k3, u = 1, p = x;
            uint ux = x;
            size_t wx = get_global_id(0);
            int id = LINEAR(global);
            {shared * self.grouped}
            uint a = in[id], table[4] = {{a, 2}};
            long b = x;
            char c = a;
            uint4 v = (uint4)(a, x, 2, 3);
            uchar4 q = as_uchar4(a);
            Pair s = {{1, a}};
            {self.block(3, together=self.grouped)}
            out[id] ^= (ulong)a + b + c + u + p + v.x + v.w + as_uint(q);
            out[id] += s.low + s.high + table[a & 3];
        }}
        """
