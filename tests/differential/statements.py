"""Random statements that always end, and whose effect does not depend on the order of work-items.

Work-items see one another's stores only between a pair of barriers. Each counter is updated by one
commutative atomic operation. `step` takes side effects inside expressions, and no value reads it.
"""

from .expressions import Expressions
from .fragments import INT, UINT, ULONG, Code, Int, Place, fill, line
from .long_long import LongLong


class Statements(Expressions):
    def __init__(self, random, suffix):
        super().__init__(random, suffix)
        self.records = []
        self.procedures = []  # names, each with the type or record that it updates by pointer
        self.counters = []  # of name, type, and the atomic operation on each half
        self.tile = self.random.choice(self.types)
        self.exchange = None  # the name of a function that holds barriers
        self.group_size = 1

    def block(self, scope, count, depth):
        return Code([self.statement(scope, depth) for _ in range(count)])

    def nested(self, scope, depth, **changes):
        return self.block(scope.inner(**changes), self.pick(1, 1, 2, 3), depth - 1)

    def statement(self, scope, depth):
        forms = [self._side_effect, self._pointer, self._record] + [self._union] * (not self.lean)
        forms += [self._procedure, self._exit, self._exit, self.declaration, self._long_long]
        if depth > 0:
            forms += [self._if, self._if, self._switch, self._counted_loop]
            forms += [self._counted_loop] if self.lean else [self._loop, self._loop, self._goto]
        if scope.in_kernel:
            forms += [self._atomic, self._atomic, self._generic]
        if scope.together:
            forms += [self._exchange] * 2 + [self._reduction]
            forms += [self._uniform_branch, self._uniform_loop] * 2 * (depth > 0)
        form = self.form([self._assignment] * 3, *forms)
        code = form(scope, depth) or self._assignment(scope, depth)
        if self.chance(0.08):
            before = self.pick("// it's a */ comment\n", "/* two\n lines */ ", "#if 0\n@\n#endif\n")
            return fill(before + "$", code, optional=True)
        return code

    def declaration(self, scope, depth=0, type_=None):
        type_, name = type_ or self.random.choice(self.types), self.name("v")
        source = scope.uniform() if self.chance(0.25) else scope
        spelt = str(type_)
        if self.chance(0.15):
            spelt = self.global_name("T")
            self.define(self.pick(f"typedef {type_} {spelt};", f"#define {spelt} {type_}"))
        if type_.width <= 4 and not self.lean and self.chance(0.25):
            values = [self.value(type_, source, 0) for _ in range(2)]
            scope.places += [Place(f"{name}[$ % 3]", type_), Place(f"(*({name} + 1))", type_)]
            return line(f"{spelt} {name}[3] = {{$, $}};", *values)
        value = self.value(type_, source, 1)
        scope.places.append(Place(name, type_))
        return line(f"{spelt} {name} = $;", value)

    def record_declaration(self, scope):
        def initializer(layout):
            if not isinstance(layout, tuple):
                return self.value(layout, scope, 0)
            return fill(f"{{{', '.join('$' * len(layout))}}}", *map(initializer, layout))

        record, name = self.random.choice(self.records), self.name("s")
        code = line(f"{record.name} {name} = $;", initializer(record.layout))
        scope.places += record.places(f"{name}.")
        scope.records.append((name, record))
        return code

    def _target(self, scope):
        """Something to assign to, and its type."""
        place = self.random.choice([place for place in scope.places if place.writable])
        code, type_ = self.place(place, scope), place.type
        if type_.width > 1 and self.chance(0.5):
            count = self.pick(*(n for n in (1, 2, 3, 4, 8) if n <= type_.width))
            code = fill("$" + self.part(type_.width, count, distinct=True), code)
            type_ = type_.but(width=count)
        return code, type_

    def _absorb(self, scope, value, type_):
        """Folds a value into some variable."""
        target, wanted = self._target(scope)
        return fill("$ ^= $;", target, self.converted(value, type_, wanted))

    def _assignment(self, scope, depth):
        target, type_ = self._target(scope)
        ops = ["$ = $;", "$ ^= $;", "$ ^= $;", "$ >>= $;", f"$ /= {self.divisor(type_)};"]
        if type_.wraps or type_.promoted:
            ops += ["$ += $;", "$ -= $;"] * 2 + ["$++;", "--$;"] * (self.chance(0.5))
        if type_.wraps:
            ops += ["$ *= $;", "$ <<= $;"]
        template = self.random.choice(ops)
        if template.count("$") == 1:
            return line(template, target)
        if type_.width == 1 and template in ops[:3]:
            type_ = self.random.choice(self.types).element
        return line(
            template, target, self.value(type_, scope, 1 if self.lean else self.pick(1, 2, 2, 3))
        )

    def _side_effect(self, scope, depth):
        """`step` must advance exactly as often as the language says."""
        arrays = [place for place in scope.places if place.writable and "$" in place.text]
        if arrays and self.chance(0.7):
            place = self.random.choice(arrays)
            target, type_ = place.text.replace("$", "step++"), place.type
            if type_.width > 1:
                target += self.part(type_.width, 2, distinct=True)
                type_ = type_.but(width=2)
            return line(f"{target} ^= $;", self.value(type_, scope, 1))
        template = self.pick("($ && step++ & 1)", "($ ? ++step : (step += 3, 7u))", "($ || step--)")
        value = fill(f"(uint){template}", self.condition(scope))
        return line("$", self._absorb(scope, value, UINT))

    def _pointer(self, scope, depth):
        places = [place for place in scope.places if place.writable and place.private]
        first, name = self.random.choice(places), self.name("p")
        second = self.random.choice([place for place in places if place.type == first.type])
        holes = self.condition(scope), self.place(first, scope), self.place(second, scope)
        scope.places += [Place(f"(*{name})", first.type)] * 2
        return line(f"{first.type} *{name} = $ ? &$ : &$;", *holes)

    def _record(self, scope, depth):
        if not scope.records:
            return None
        source, record = self.random.choice(scope.records)
        other = self.random.choice([name for name, kind in scope.records if kind is record])
        if other != source:
            return line(f"if ($) {other} = {source};", self.condition(scope))
        name = self.name("s")
        pointer = self.chance(0.5)
        scope.places += record.places(f"{name}->" if pointer else f"{name}.")
        scope.records.append((f"(*{name})" if pointer else name, record))
        return line(f"{record.name} {'*' * pointer}{name} = {'&' * pointer}{source};")

    def _union(self, scope, depth):
        """Two views of the same bytes, so a store through one changes the other."""
        type_ = self.random.choice(self.types)
        if type_.width == 3 or self.chance(0.5):
            return None
        name, size = self.name("u"), type_.bits // 8 * type_.width
        value = self.value(type_, scope, 1)
        scope.places.append(Place(f"{name}.whole", type_, private=False))
        scope.places.append(Place(f"{name}.bytes[$ % {size}]", Int(8, False), private=False))
        return line(f"union {{ {type_} whole; uchar bytes[{size}]; }} {name} = {{$}};", value)

    def _long_long(self, scope, depth):
        block = LongLong(self, scope).block()
        return line("{\n$$\n}", block, self._absorb(scope, fill("mix"), ULONG))

    def _generic(self, scope, depth):
        """A pointer into global or private memory. The peers, at OpenCL 1.2, get a macro."""
        name = self.global_name("either")
        self.define(
            f"#ifdef PEER\n#define {name}(c, a, b, v) (c ? (*(a) ^= (v)) : (*(b) ^= (v)))\n#else\n"
            f"void {name}(int c, ulong *a, ulong *b, ulong v) {{ *(c ? a : b) ^= v; }}\n#endif"
        )
        values = self.condition(scope), self.value(ULONG, scope, 1)
        return line(f"{name}($, &out[id], &sum, $);", *values)

    def _procedure(self, scope, depth):
        for name, kind in self.procedures:
            targets = [fill(text) for text, record in scope.records if record is kind]
            targets += [
                self.place(place, scope)
                for place in scope.places
                if place.type == kind and place.writable and place.private
            ]
            if targets:
                return line(f"{name}(&$, $);", self.pick(*targets), self.value(UINT, scope, 1))
        return None

    def _exit(self, scope, depth):
        if not scope.exits:
            return None
        jump = self.random.choice(scope.exits)
        values = [self.value(scope.result, scope, 1) for _ in range(jump.count("$"))]
        return line(f"if ($ && $) {jump}", self.condition(scope), self.condition(scope, 0), *values)

    def _if(self, scope, depth):
        condition = self.condition(scope.uniform() if self.chance(0.2) else scope)
        if scope.in_kernel and self.chance(0.2):
            condition = fill(
                f"lid {self.pick('<', '<', '>=', '==')} $ % 9", self.value(UINT, scope, 0)
            )
        template = self.pick("if ($) {\n$}", "if ($) {\n$} else {\n$}")
        blocks = [self.nested(scope, depth, together=False) for _ in range(template.count("$") - 1)]
        return line(template, condition, *blocks)

    def _loop(self, scope, depth):
        name = self.name("i")
        bound = self.value(UINT, scope.uniform() if self.chance(0.4) else scope, 0)
        inner = scope.inner(together=False, exits=(*scope.exits, *["break;", "continue;"] * 2))
        inner.places.append(Place(name, INT, writable=False))
        body = self.nested(inner, depth)
        form = self.pick("for", "for", "while", "do")
        if form == "for":
            return line(
                f"for (int {name} = 0; {name} < (int)($ % 5); {name}++) {{\n$}}", bound, body
            )
        start, test = f"{{\nint {name} = $ % 6;\n", f"while ({name}-- > 0 && ($ || {name} & 1))"
        if form == "while":
            return line(f"{start}{test} {{\n$}}\n}}", bound, self.condition(scope), body)
        return line(f"{start}do {{\n$}} {test};\n}}", bound, body, self.condition(scope))

    def _counted_loop(self, scope, depth):
        """Every work-item goes round equally often."""
        name = self.name("i")
        inner = scope.inner(together=False, exits=("continue;",))
        inner.places.append(Place(name, INT, writable=False, uniform=True))
        bound = self.pick("n", "n", "3", "(int)(group % 4)") if scope.in_kernel else "3"
        return line(
            f"for (int {name} = 0; {name} < {bound}; {name}++) {{\n$}}", self.nested(inner, depth)
        )

    def _switch(self, scope, depth):
        labels = self.random.sample(["case 0", "case 1", "case 2: case 4", "default"], 3)
        template = "".join(f"{label}: {{\n$}}{self.pick('', ' break;')}\n" for label in labels)
        blocks = [self.block(scope.inner(together=False), 1, depth - 1) for _ in labels]
        return line(f"switch ($ % 5) {{\n{template}}}", self.value(UINT, scope, 1), *blocks)

    def _goto(self, scope, depth):
        if self.chance(0.5):
            return None
        label = self.name("skip")
        inner = scope.inner(together=False, exits=(*scope.exits, f"goto {label};"))
        body = self.nested(inner, depth)
        return line(f"if ($) goto {label};\n{{\n$}}\n{label}:;", self.condition(scope), body)

    def _atomic(self, scope, depth):
        name, type_, operations = self.random.choice(self.counters)
        half = self.pick(0, 1)
        index = self.value(UINT, scope.uniform() if self.chance(0.5) else scope, 0)
        prefix, operation = "atom" if type_.bits == 64 else "atomic", operations[half]
        counter = f"&{name}[{4 * half} + $ % 4]"
        if self.chance(0.15):  # whoever draws which ticket, the same ones are drawn
            return line("atomic_add(&tickets[1], atomic_inc(tickets) * 3);")
        if operation == "add":
            operation = self.pick("add", "add", "sub", "inc", "dec")
        if operation in ("inc", "dec"):
            return line(f"{prefix}_{operation}({counter});", index)
        return line(f"{prefix}_{operation}({counter}, $);", index, self.value(type_, scope, 1))

    def _exchange(self, scope, depth):
        other = f"$ % {self.group_size}u"
        if self.exchange and self.chance(0.3):
            call = fill(f"{self.exchange}(scratch, lid, $)", self.value(UINT, scope, 1))
            return line("$", self._absorb(scope, call, UINT))
        array, type_, fence = self.pick(
            ("tile", self.tile, "LOCAL"), ("scratch", UINT, "LOCAL"), ("ours", ULONG, "GLOBAL")
        )
        barrier = f"barrier(CLK_{fence}_MEM_FENCE);"
        name, unshared = self.name("got"), scope.inner()
        unshared.places = [place for place in scope.places if place.private]
        code = line(
            f"{array}[lid] = $;\n{barrier}\n{type_} {name} = {array}[{other}];\n{barrier}\n$",
            self.value(type_, scope, 1),
            self.value(UINT, unshared, 1),
            self._absorb(scope, fill(name), type_),
        )
        scope.places.append(Place(name, type_))
        return code

    def _reduction(self, scope, depth):
        """Leaves a value that is the same in the whole group, though no compiler can prove it."""
        size, name, stride = self.group_size, self.name("total"), self.name("stride")
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        first = 2 ** (size - 1).bit_length() // 2
        code = line(
            f"scratch[lid] = $;\n{barrier}\n"
            f"for (uint {stride} = {first}; {stride} > 0; {stride} >>= 1) {{\n"
            f"if (lid < {stride}{f' && lid + {stride} < {size}' if size & size - 1 else ''})\n"
            f"scratch[lid] {self.pick('+', '^')}= scratch[lid + {stride}];\n{barrier}\n}}\n"
            f"const uint {name} = scratch[0];\n{barrier}\n$",
            self.value(UINT, scope, 1),
            self._absorb(scope, fill(name), UINT),
        )
        scope.places += [Place(name, UINT, writable=False, uniform=True)] * 3
        return code

    def _with_barrier(self, scope, depth):
        inner = scope.inner()
        return Code([self.block(inner, self.pick(0, 1), depth - 1), self._exchange(inner, 0),
                     self.block(inner, self.pick(0, 1), depth - 1)])  # fmt: skip

    def _uniform_branch(self, scope, depth):
        template = self.pick("if ($) {\n$}", "if ($) {\n$} else {\n$}")
        blocks = [self._with_barrier(scope, depth) for _ in range(template.count("$") - 1)]
        return line(template, self.condition(scope.uniform()), *blocks)

    def _uniform_loop(self, scope, depth):
        name, inner = self.name("round"), scope.inner()
        inner.places.append(Place(name, UINT, writable=False, uniform=True))
        leave = line(f"if ($) {self.pick('break', 'continue')};", self.condition(inner.uniform()))
        parts = [self._with_barrier(inner, depth), leave if self.chance(0.4) else fill("")]
        self.random.shuffle(parts)
        head = f"for (uint {name} = 0; {name} <= $ % 3; ++{name})"
        return line(head + " {\n$$}", self.value(UINT, scope.uniform(), 0), *parts)
