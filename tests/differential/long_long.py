"""Random uses of `long long`, which has 128 bits.

They are weighted towards the borders at which 64 bits stop being enough: values that just fit,
shifts by about 64, and variables that are only sometimes read whole.
"""

from .fragments import INT, SCALARS, UINT, ULONG, Code, Int, Place, Scope, fill, line

SIGNED, UNSIGNED = Int(128, True), Int(128, False)
_NUMBERS = (0, 1, 3, 10, 255, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1, 0x9E3779B97F4A7C15)
_COUNTS = (0, 1, 7, 31, 32, 33, 56, 63, 64, 65, 127)
_TESTS = ("<", "<=", ">", ">=", "==", "!=")


class LongLong:
    def __init__(self, writer, scope):
        self.writer, self.scope = writer, scope
        self.pick, self.chance = writer.pick, writer.chance
        self.variables = []
        self.counts = []  # the text of `int`s that some test around them limits

    def block(self):
        """Statements that leave a `ulong` in `mix`."""
        forms = [self._declaration] * 2 + [self._update, self._use, self._guarded, self._helper]
        parts = [self.pick(*forms)() for _ in range(self.pick(2, 3, 5))]
        parts += [self._use(fill(place.text, type=place.type)) for place in self.variables]
        return fill("ulong mix = 0;\n$", Code([*parts, self._use()]))

    def value(self, type_, depth=2):
        if depth <= 0 or self.chance(0.1):
            return self._leaf(type_)

        def operand(of=type_):
            return self.value(of, depth - self.pick(1, 1, 2))

        def small():
            return self._narrow(self.pick(*SCALARS[:7]))  # so that no product overflows

        ring = self.pick("+", "-", "*")
        choices = [
            lambda: (f"($ {self.pick('&', '|', '^')} $)", operand(), operand()),
            lambda: (f"($ & {self.pick('0xff', '0xffffffff', '0xffffffffffffffff')})", operand()),
            lambda: (f"($ {self.pick('/', '%')} ($ | 2))", operand(), operand()),
            lambda: ("($ >> $)", operand(), self._count()),
            lambda: ("($ >> $)", operand(), self._count()),
            lambda: ("($ ? $ : $)", self._test(depth - 1), operand(), operand()),
            lambda: (f"(({type_})$)", operand(type_.but(signed=not type_.signed))),
            lambda: (f"(({type_})({self.pick(*SCALARS)})$)", operand()),
            lambda: ("(~$)", operand()),
        ]
        if type_.signed:
            choices += [lambda: (f"(({type_})$ {ring} $)", small(), small())] * 3
            choices += [lambda: (f"(-({type_})$)", small())]
        else:
            choices += [lambda: (f"($ {ring} $)", operand(), operand())] * 3
            choices += [lambda: (f"($ {ring} $)", small(), operand()), lambda: ("(-$)", operand())]
            choices += [lambda: ("($ << $)", operand(), self._count())] * 2
        return fill(*self.pick(*choices)(), type=type_)

    def _type(self):
        return self.pick(UNSIGNED, UNSIGNED, SIGNED)

    def _narrow(self, type_):
        return self.writer.value(type_, self.scope, 0)

    def _leaf(self, type_):
        if self.variables and self.chance(0.5):
            place = self.pick(*self.variables)
            cast = "" if place.type == type_ else f"({type_})"
            return Code([cast + place.text], type_)
        if self.chance(0.5):
            return fill(f"({type_})$", self._narrow(self.pick(*SCALARS)), type=type_)
        text = f"{self.pick(*_NUMBERS):#x}{'LL' if type_.signed else 'ULL'}"
        if self.chance(0.15):
            name = self.writer.global_name("K")
            self.writer.define(f"#define {name} {text}")
            text = name
        return Code([text], type_)

    def _count(self):
        if self.counts and self.chance(0.7):
            return fill(self.pick(*self.counts))
        if self.chance(0.6):
            return fill(str(self.pick(*_COUNTS)))
        template = self.pick("$", "($ & 63)", "($ % 65)", "($ & 127ULL)", "(64 - ($ & 63))")
        return fill(template, self._narrow(UINT))

    def _test(self, depth):
        a, b = self.value(self._type(), depth), self.value(self._type(), 0)
        if self.chance(0.3):
            return fill(self.pick("!$", "($ && 1)"), a, type=INT)
        return fill(f"($ {self.pick(*_TESTS)} $)", a, b, type=INT)

    def _spelt(self, type_):
        if self.chance(0.8):
            return str(type_)
        name = self.writer.global_name("W")
        self.writer.define(f"typedef {type_} {name};")
        return name

    def _declaration(self):
        type_, name, other = self._type(), self.writer.name("w"), self.writer.name("w")
        values = [self.value(type_, self.pick(0, 1, 2)) for _ in range(2)]
        template, places = self.pick(
            (f"{name} = $", [name]),
            (f"{name} = $", [name]),
            (f"{name} = $, {other} = $", [name, other]),
            (f"{name}[3] = {{$, $}}", [f"{name}[mix % 3]"]),
            (f"{name} = $, *{other} = &{name}", [name, f"{other}[0]"]),
        )
        self.variables += [Place(text, type_) for text in places]
        return line(f"{self._spelt(type_)} {template};", *values[: template.count("$")])

    def _update(self):
        target = self.pick(Place("mix", ULONG), *self.variables, *self.variables)
        ops = ["= $", "^= $", "&= $", "|= $", "/= $ | 2", "%= $ | 2", ">>= $", "++"]
        ops += ["-= $ & 0xffffffffffffffff"] if target.type.signed else ["+= $", "*= $", "<<= $"]
        op = self.pick(*ops)
        if op == "++":
            return line(self.pick("$++;", "--$;"), target.text)
        if op[:2] in ("<<", ">>"):
            return line(f"{target.text} {op};", self._count())
        return line(f"{target.text} {op};", self.value(self._type(), self.pick(0, 1)))

    def _use(self, value=None):
        value = value or self.value(self._type(), self.pick(1, 2, 3))
        if self.chance(0.1):
            cases = "case 0: mix++; case 3: mix *= 5; break; case -1: mix ^= 9; default: mix--;"
            return line(f"switch ($) {{ {cases} }}", value)
        template = self.pick(
            "$", "$", "$", "$", "(uint)$", "(short)$", "(uint)($ >> 32)", "($ >> 40 & 0xffff)",
            "($ >> 32)", "($ >> 64)", "(bool)$", "($ > 1000)", "as_ulong((double)$)",
            "(uint)(1 + ($ >> 24))",
        )  # fmt: skip
        return line(f"mix = mix * 31 + {template};", value)

    def _guarded(self):
        name, bound = self.writer.name("i"), self.pick(4, 63, 64, 65)
        head = self.pick(
            f"for (int {name} = {bound - 3}; {name} {self.pick('<', '<=')} {bound}; {name}++)",
            f"for (int {name} = {bound}; {name} > {bound - 3}; --{name})",
            f"for ({self._type()} {name} = 0; {name} < {bound}; {name} += 21)",
            f"uint {name} = mix % 70;\nif ({name} < {bound})",
            f"int {name} = (char)mix;\nif ({bound} > {name} && {name} >= {self.pick(0, -1)})",
        )
        self.counts.append(name)
        body = Code([self._update(), self._use()])
        self.counts.pop()
        return line(head + " {\n$}", body)

    def _helper(self):
        name, (result, given) = self.writer.global_name("g"), (self._type(), self._type())
        inner = LongLong(self.writer, Scope([Place("b", UINT)]))
        inner.variables, inner.counts = [Place("a", given)], ["b"]
        head = f"{self._spelt(result)} {name}({self._spelt(given)} a, uint b)"
        prototype = f"{head};\n" if self.chance(0.3) else ""
        self.writer.define(f"{prototype}{head}\n{{\nreturn $;\n}}", inner.value(result))
        count = fill("(uint)$", self._count())
        return self._use(fill(f"{name}($, $)", self.value(given, 1), count, type=result))
