"""Random kernels that take ballots under any control flow, with the results that they must give.

Each piece is OpenCL text and a Python function that runs it on a set of lanes in lock step, and
returns those that come out at its end. A work-item mixes each ballot into its own hash, so one
wrong mask changes the result.
"""

from collections import defaultdict
from itertools import count
from random import Random
from types import SimpleNamespace

PREAMBLE = """
#define MARK (*h = *h * 31 + sub_group_ballot(1).x)
#define PARAMETERS global uint *h, uint v, uint u
"""
JUMPS = ("break", "continue", "return", "goto", "switch")


def _scope(way_out):
    return SimpleNamespace(counters=[], exits={"return": way_out})


class FlowProgram:
    def __init__(self, seed, jumps=JUMPS, width=32, name="k", depth=3):
        self.random, self.jumps, self.width, self.name = Random(seed), jumps, width, name
        self.numbers, self.functions, self.source = count(), [], ""
        for number in range(2):
            text, run = self.block(depth - 1, _scope("return v;"))
            self.source += f"uint {name}_{number}(PARAMETERS) {{ {text} return MARK; }}\n"
            self.functions.append((f"{name}_{number}", run))
        text, self.run = self.block(depth, _scope("return;"))
        self.source += f"""__attribute__((intel_reqd_sub_group_size({width})))
        kernel void {name}(global uint *out, global const uint *in, uint u) {{
            global uint *h = out + get_global_linear_id();
            uint v = in[get_global_linear_id()];
            {text}
            MARK;
        }}\n"""

    def expected(self, values, u):
        """The hashes of one work-group."""
        hashes = []
        for start in range(0, len(values), self.width):
            part = values[start : start + self.width]
            self.v, self.u, self.h, self.counters = part, u, [0] * len(part), {}
            self.waiting, self.id = defaultdict(set), start // self.width
            self.mark(self.run(set(range(len(part)))))
            hashes += self.h
        return hashes

    def mark(self, lanes):
        ballot = sum(1 << lane for lane in lanes)
        for lane in lanes:
            self.h[lane] = (self.h[lane] * 31 + ballot) % 2**32
        return lanes

    def condition(self, scope):
        """Its function gives the lanes for which it holds."""
        kind = self.random.choice(["v", "v", "v", "rare", "u", "id", "any", "&&", "||", "?:"])
        if kind in ("&&", "||", "?:"):
            text, holds = self.condition(scope)
            if kind == "&&":
                return f"({text} && (MARK, 1))", lambda lanes: self.mark(holds(lanes))

            def either(lanes):
                true = holds(lanes)
                self.mark(lanes - true)
                return true

            return f"({text} {kind} (MARK, 0))", either
        if kind == "any":
            text, holds = self.condition(scope)
            return f"sub_group_non_uniform_any({text} != 0)", lambda lanes: holds(lanes) and lanes
        if kind == "id":
            return "(get_sub_group_id() & 1)", lambda lanes: lanes if self.id & 1 else set()
        shift, counters = self.random.randrange(20), scope.counters
        bits = 3 if kind == "rare" else 1

        def holds(lanes):
            total = shift + sum(self.counters[counter] for counter in counters)
            values = {lane: self.u if kind == "u" else self.v[lane] for lane in lanes}
            return {lane for lane, value in values.items() if value >> total & bits == bits}

        amount = " + ".join([str(shift), *counters])
        return f"(({'u' if kind == 'u' else 'v'} >> ({amount}) & {bits}) == {bits})", holds

    def block(self, depth, scope):
        pieces = [self.statement(depth, scope) for _ in range(self.random.randint(1, 3))]

        def run(lanes):
            for _, step in pieces:
                lanes = lanes and step(lanes)
            return lanes

        return "\n".join(text for text, _ in pieces), run

    def statement(self, depth, scope):
        kinds = [self.marking, self.marking, self.jump, *[self.call] * len(self.functions[:1])]
        if depth:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.statement_expression]
            kinds += [getattr(self, kind) for kind in ("goto", "switch") if kind in self.jumps]
        return self.random.choice(kinds)(depth - 1, scope)

    def marking(self, depth, scope):
        return "MARK;", self.mark

    def jump(self, depth, scope):
        allowed = [kind for kind in scope.exits if kind.split()[0] in self.jumps]
        if not allowed:
            return self.marking(depth, scope)
        kind, (text, holds) = self.random.choice(allowed), self.condition(scope)
        marks = self.random.random() < 0.3

        def run(lanes):
            leaving = holds(lanes)
            self.waiting[kind] |= self.mark(leaving) if marks else leaving
            return lanes - leaving

        return f"if ({text}) {{ {'MARK; ' if marks else ''}{scope.exits[kind]} }}", run

    def catching(self, kind, run, lanes):
        """The lanes that come out at the end, and those that took a kind of jump."""
        outer, self.waiting[kind] = self.waiting[kind], set()
        lanes = run(lanes)
        caught, self.waiting[kind] = self.waiting[kind], outer
        return lanes, caught

    def call(self, depth, scope):
        name, body = self.random.choice(self.functions)

        def run(lanes):
            self.mark(self.catching("return", body, lanes)[0])
            return lanes

        return f"{name}(h, v, u);", run

    def branch(self, depth, scope):
        (text, holds), (then, first) = self.condition(scope), self.block(depth, scope)
        otherwise, second = self.block(depth, scope) if self.random.random() < 0.5 else ("", set)

        def run(lanes):
            true = holds(lanes)
            return first(true) | second(lanes - true)

        return f"if ({text}) {{ {then} }} else {{ {otherwise} }}", run

    def within(self, scope, *jumps, counters=()):
        exits = scope.exits | {jump: f"{jump};" for jump in jumps}
        return SimpleNamespace(counters=[*scope.counters, *counters], exits=exits)

    def loop(self, depth, scope):
        k, shift = f"k{next(self.numbers)}", self.random.randrange(20)
        form, varies = self.random.choice(["for", "while", "do"]), self.random.random() < 0.6
        text, body = self.block(depth, self.within(scope, "break", "continue", counters=[k]))
        bound = f"(int)({'v' if varies else 'u'} >> {shift} & 3)"

        def iterate(lanes):
            done = set()
            for turn in count():
                if turn or form != "do":
                    values = {lane: self.v[lane] if varies else self.u for lane in lanes}
                    done |= {lane for lane in lanes if turn >= values[lane] >> shift & 3}
                if not (lanes := lanes - done):
                    return done
                self.counters[k] = turn
                lanes = set.union(*self.catching("continue", body, lanes))

        return {
            "for": f"for (int {k} = 0; {k} < {bound}; {k}++) {{ {text} }}",
            "while": f"{{ int {k} = -1; while (++{k} < {bound}) {{ {text} }} }}",
            "do": f"{{ int {k} = 0; do {{ {text} }} while (++{k} < {bound}); }}",
        }[form], lambda lanes: set.union(*self.catching("break", iterate, lanes))

    def goto(self, depth, scope):
        label = f"label{next(self.numbers)}"
        text, body = self.block(depth, self.within(scope, f"goto {label}"))
        return (
            f"{{ {text} }} {label}:;",
            lambda lanes: set.union(*self.catching(f"goto {label}", body, lanes)),
        )

    def switch(self, depth, scope):
        shift, varies = self.random.randrange(20), self.random.random() < 0.6
        arms = [self.block(depth, self.within(scope, "break")) for _ in range(3)]

        def run(lanes):
            values = {lane: (self.v[lane] if varies else self.u) >> shift & 3 for lane in lanes}
            falling = set()
            for case, (_, arm) in enumerate(arms):
                falling = arm(falling | {lane for lane in lanes if values[lane] == case})
            return falling | {lane for lane in lanes if values[lane] == 3}

        cases = " ".join(f"case {case}: {{ {text} }}" for case, (text, _) in enumerate(arms))
        return (
            f"switch ({'v' if varies else 'u'} >> {shift} & 3) {{ {cases} }}",
            lambda lanes: set.union(*self.catching("break", run, lanes)),
        )

    def statement_expression(self, depth, scope):
        inside = SimpleNamespace(counters=scope.counters, exits={})
        (text, holds), (inner, body) = self.condition(scope), self.block(depth, inside)

        def run(lanes):
            body(holds(lanes))
            return self.mark(lanes)

        return f"({text} ? ({{ {inner} 1; }}) : 0), MARK;", run
