"""Random expressions of a given integer type, with no side effect and nothing undefined.

Each has exactly the type asked for, and binds at least as tightly as a cast.
"""

from .fragments import INT, SCALARS, UINT, ULONG, WIDTHS, Code, Int, fill

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BUILTINS = {
    "clz": 1, "popcount": 1, "add_sat": 2, "sub_sat": 2, "hadd": 2, "rhadd": 2, "mul_hi": 2,
    "rotate": 2, "min": 2, "max": 2, "mad_hi": 3, "bitselect": 3,
}  # fmt: skip
_ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")


class Expressions:
    def __init__(self, random, suffix):
        self.random = random
        self.definitions = []  # what stands before the kernel
        self.functions = []
        self.varying = []  # the names of the helpers that depend on the work-item
        self._suffix = suffix  # keeps the kernels of one program apart
        self._names = 0
        self.lean = self.chance(0.4)  # short and regular, as the boldest optimisations require
        self.vectors = self.chance(0.3 if self.lean else 0.6)
        self._omitted = {}  # by form
        widths = random.choices(WIDTHS, (6, 4, 6, 0, 0) if self.lean else (6, 4, 6, 2, 1), k=2)
        self.types = random.sample(SCALARS, 3)
        self.types += [random.choice(SCALARS).but(width=n if self.vectors else 1) for n in widths]

    def name(self, stem):
        self._names += 1
        return f"{stem}{self._names}"

    def global_name(self, stem):
        return f"{self.name(stem)}_{self._suffix}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def form(self, usual, *others):
        """One of the forms. A kernel never uses some, so that none masks a fault in the rest."""
        for other in others:
            if other.__name__ not in self._omitted:
                self._omitted[other.__name__] = self.chance(0.3)
        return self.pick(*usual, *(other for other in others if not self._omitted[other.__name__]))

    def define(self, template, *holes):
        self.definitions.append(fill(template + "\n", *holes, optional=True))

    def value(self, type_, scope, depth=2):
        if depth <= 0:
            return self._leaf(type_, scope)
        forms = [self._shift, self._division, self._builtin, self._builtin, self._conversion]
        forms += [self._choice, self._truth, self._floating, self._call, self._macro]
        forms += [self._swizzle, self._reinterpretation] * self.vectors
        forms += (
            [self._mixed, self._mixed, self._clang]
            if type_.width == 1
            else [self._construction] * 2
        )

        def operand(of=type_):
            return self.value(of, scope, depth - self.pick(1, 1, 2))

        form = self.form([self._arithmetic] * 3 + [self._bitwise], *forms)
        template, *holes = form(type_, operand) or self._bitwise(type_, operand)
        if type_.promoted:
            template = f"({type_}){template}"
        if self.chance(0.03):
            template += self.pick(" /* a, b */", " // )\n", "\n")
        value = fill(template, *holes, type=type_)
        return self._leaf(type_, scope) if scope.agreed and self.varies(value) else value

    def varies(self, code):
        """Whether it asks which work-item runs it, itself or through a helper."""
        text = str(code)
        return any(f"{name}(" in text for name in ("_id", *self.varying))

    def condition(self, scope, depth=1):
        """An `int` that is zero about half the time."""
        type_ = self.random.choice(SCALARS)
        a, b = self.value(type_, scope, depth), self.value(type_, scope, 0)
        if self.chance(0.2):
            joined = self.pick("($ && $)", "($ || !$)")
            return fill(joined, self.condition(scope, 0), self.condition(scope, 0), type=INT)
        if self.chance(0.5):
            return fill(f"(($ ^ $) % 7 {self.pick('< 3', '> 1', '!= 0')})", a, b, type=INT)
        return fill(f"($ {self.random.choice(_COMPARISONS[:4])} $)", a, b, type=INT)

    def place(self, place, scope):
        scalars = scope.inner()
        scalars.places = [other for other in scope.places if "$" not in other.text]
        return fill(place.text, *(self._leaf(UINT, scalars) for _ in range(place.text.count("$"))))

    def constant(self, type_):
        if type_.width > 1:
            count = type_.width if type_.width <= 4 and self.chance(0.7) else 1
            lanes = ", ".join(str(self.constant(type_.element)) for _ in range(count))
            return Code([f"({type_})({lanes})"], type_)
        top = 2 ** (type_.bits - 1)
        number = self.pick(
            self.random.randrange(10), self.random.randrange(2 * top), top - 1, top, 2 * top - 1
        )
        suffix = ("" if type_.signed else "u") + ("L" if type_.bits == 64 else "")
        text = self.pick(f"{number}", f"{number:#x}") + suffix
        if type_.promoted or (type_.signed and number >= top):
            text = f"({type_}){number:#x}u"
        if self.chance(0.15):
            name = self.global_name("K")
            self.define(f"#define {name} {text}")
            text = name
        return Code([text], type_)

    def selector(self, width, lanes):
        """A swizzle that names these lanes, spelt in any way that the vector allows."""
        spellings = ["s" + "".join(f"{lane:{self.pick('x', 'X')}}" for lane in lanes)]
        if width <= 4:
            spellings.append("".join("xyzw"[lane] for lane in lanes))
        return self.random.choice(spellings)

    def part(self, width, count, *, distinct):
        """Swizzles that take `count` lanes from a vector of `width`."""
        if width != 3 and width >= 2 * count and count != 3 and self.chance(0.5):
            half = "." + self.pick("lo", "hi", "even", "odd")
            more = width > 2 * count
            return half + (self.part(width // 2, count, distinct=distinct) if more else "")
        draw = self.random.sample if distinct else self.random.choices
        return "." + self.selector(width, draw(range(width), k=count))

    def converted(self, code, source, type_):
        """A value of one integer type as any other."""
        if source.width not in (1, type_.width):
            code = fill(f"($){self.part(source.width, type_.width, distinct=False)}", code)
            source = source.but(width=type_.width)
        if source == type_:
            return fill("$", code, type=type_)
        if source.width > 1:
            return fill(f"convert_{type_}($)", code, type=type_)
        splat = f"({type_})" if type_.width > 1 else ""
        return fill(f"{splat}(({type_.element})$)", code, type=type_)

    def _leaf(self, type_, scope):
        if not scope.places or self.chance(0.15):
            return self.constant(type_)
        fitting = [place for place in scope.places if place.type == type_]
        place = self.random.choice(fitting if fitting and self.chance(0.6) else scope.places)
        return self.converted(self.place(place, scope), place.type, type_)

    def _second(self, type_, operand):
        """The other operand of a vector may be a scalar."""
        return operand(type_.element if self.chance(0.25) else type_)

    def _arithmetic(self, type_, operand):
        op = self.pick("+", "-", "*")
        if type_.wraps:
            if self.chance(0.4):  # precedence and grouping, with no brackets to help
                template = self.pick("($ - $ - $)", "($ + $ * $)", "($ - ($ - $))", "(-$ * ~$ + $)")
                return template, operand(), operand(), operand()
            return f"($ {op} $)", operand(), self._second(type_, operand)
        if type_.promoted and (op != "*" or type_.signed or type_.bits == 8):
            return f"($ {op} $)", operand(), operand()
        if type_.promoted or self.chance(0.5):
            shift = type_.bits // 2 + 1 if op == "*" else 1
            return f"(($ >> {shift}) {op} ($ >> {shift}))", operand(), operand()
        unsigned = type_.but(signed=False)
        return f"as_{type_}(as_{unsigned}($) {op} $)", operand(), operand(unsigned)

    def _bitwise(self, type_, operand):
        template = self.pick("($ ^ $)", "(~$ ^ $)", "($ ^ $ & $)", "($ & $ | $)", "($ ^ ($ | $))")
        return template, *(operand() for _ in range(template.count("$")))

    def _shift(self, type_, operand):
        """OpenCL takes any count, modulo the width."""
        op = self.pick("<<", ">>") if type_.wraps else ">>"
        count = self.random.choice(SCALARS) if type_.width == 1 else type_
        return f"($ {op} $)", operand(), self._second(count, operand)

    def divisor(self, type_):
        """A template that is never 0, nor -1."""
        mask, one, two = (f"({type_.element}){n}" for n in (63, 1, 2))
        if not type_.signed and self.chance(0.5):
            return f"($ | {one})"
        return (
            f"(~($ & {mask} | {two}))"
            if type_.signed and self.chance(0.5)
            else f"($ & {mask} | {one})"
        )

    def _division(self, type_, operand):
        return f"($ {self.pick('/', '%')} {self.divisor(type_)})", operand(), operand()

    def _mixed(self, type_, operand):
        """The usual arithmetic conversions."""
        a, b = self.random.choices(SCALARS, k=2)
        wraps = any(x.wraps and x.bits >= y.bits for x, y in ((a, b), (b, a)))
        op = self.pick("+", "-", "*") if wraps else self.pick("^", "|", "&", "<", ">=")
        return f"(({type_})(($ {op} $) >> {self.pick(0, 0, 1, 9)}))", operand(a), operand(b)

    def _builtin(self, type_, operand):
        signed = type_.but(signed=True)
        if not type_.signed and self.chance(0.2):
            if self.chance(0.5):
                return "abs($)", operand(signed)
            return "abs_diff($, $)", operand(signed), operand(signed)
        if type_.bits > 8 and self.chance(0.1):
            high = type_.but(bits=type_.bits // 2)
            return "upsample($, $)", operand(high), operand(high.but(signed=False))
        if self.chance(0.1):
            return f"clamp($, ({type_.element})3, ({type_.element})100)", operand()
        name = self.random.choice(list(_BUILTINS))
        holes = [operand() for _ in range(_BUILTINS[name])]
        return f"{name}({', '.join('$' * len(holes))})", *holes

    def _clang(self, type_, operand):
        """Clang's own built-ins and extensions."""
        template = self.pick(
            "__builtin_popcountl($)", "__builtin_clzl($ | 1)", "__builtin_ctzl($ | 1UL << 63)",
            "__builtin_bswap32($)", "__builtin_bitreverse64($ ^ $)", "__builtin_expect($, 0)",
            "({ __auto_type @ = $; @ ^ @ >> 9; })",
            "({ ulong @; bool carry = __builtin_add_overflow($, $, &@); @ + carry; })",
        ).replace("@", self.name("own"))  # fmt: skip
        return f"(({type_}){template})", *(operand(ULONG) for _ in range(template.count("$")))

    def _conversion(self, type_, operand):
        source = self.random.choice(SCALARS).but(width=type_.width)
        if source.bits < 64 and self.chance(0.3):
            floats = (
                f"convert_float{type_.width if type_.width > 1 else ''}{self.pick(*_ROUNDINGS)}"
            )
            longs = f"convert_{Int(64, True, type_.width)}{self.pick(*_ROUNDINGS)}"
            return f"convert_{type_}({longs}({floats}($) * 0.25f))", operand(source)
        return f"convert_{type_}{self.pick('', '_sat')}($)", operand(source)

    def _floating(self, type_, operand):
        """Every step is exact, so contraction changes nothing."""
        scalar, width = (
            self.pick("float", "float", "double"),
            type_.width if type_.width > 1 else "",
        )
        real, small = f"{scalar}{width}", Int(8, self.chance(0.5), type_.width)
        template = self.pick(
            "@ * @ + @", "@ - @ * @", "-@ * 0.5f - (@ - @)", "mad(@, @, @)", "fma(@, -@, @)",
            "fmax(@, @) * fmin(@, 9)", "floor(@ * 0.125f) - ceil(@ * 0.25f)", "@ < @ ? @ : -@",
            "fabs(@ - @) * sign(@)", "rint(@ * 0.5f) + round(@ * 0.5f)", "fdim(@, @) - trunc(@)",
        )  # fmt: skip
        template = template.replace("9", f"({scalar})9").replace("@", f"convert_{real}($)")
        holes = [operand(small) for _ in range(template.count("$"))]
        return f"convert_{type_}(convert_int{width}{self.pick(*_ROUNDINGS)}({template}))", *holes

    def _reinterpretation(self, type_, operand):
        size = type_.bits * type_.width
        sources = [
            scalar.but(width=size // scalar.bits)
            for scalar in SCALARS
            if size % scalar.bits == 0 and size // scalar.bits in (1, 2, 4, 8)
        ]
        if type_.width == 3 or not sources:
            sources = [type_.but(signed=not type_.signed)]
        return f"as_{type_}($)", operand(self.random.choice(sources))

    def _choice(self, type_, operand):
        signed = type_.but(signed=True)
        if self.chance(0.3):
            return "select($, $, $)", operand(), operand(), operand(signed)
        if type_.width > 1 and self.chance(0.6):
            return "($ ? $ : $)", operand(signed), operand(), operand()
        return "($ & 2 ? $ : $)", operand(INT), operand(), operand()

    def _truth(self, type_, operand):
        """Comparisons, which give 1 for scalars and -1 for vectors."""
        vector = self.types[-1].but(signed=True)
        if type_.width == 1 and self.vectors and self.chance(0.3):
            return f"($ ^ {self.pick('any', 'all')}($))", operand(), operand(vector)
        test = self.pick(*(f"$ {op} $" for op in _COMPARISONS), "$ && $", "!$ || !$")
        source = type_.but(signed=self.chance(0.5))
        truth = f"as_{type_}({test})" if type_.width > 1 else f"({test})"
        return f"($ ^ {truth})", operand(), operand(source), operand(source)

    def _swizzle(self, type_, operand):
        source = type_.but(width=self.random.choices(WIDTHS, (4, 4, 6, 2, 1))[0])
        if 3 not in (source.width, type_.width) and type_.width > 1 and self.chance(0.3):
            return "shuffle($, $)", operand(source), operand(type_.but(signed=False))
        return f"($){self.part(source.width, type_.width, distinct=False)}", operand(source)

    def _construction(self, type_, operand):
        parts, left = [], type_.width
        while left:
            widths = [w for w in (1, *WIDTHS) if w < type_.width and left // 4 <= w <= left]
            parts.append(operand(type_.but(width=self.random.choice(widths))))
            left -= parts[-1].type.width
        return f"({type_})({', '.join('$' * len(parts))})", *parts

    def _call(self, type_, operand):
        if not self.functions:
            return None
        function = self.random.choice(self.functions)
        template = f"{function.name}({', '.join('$' * len(function.parameters))})"
        call = fill(template, *map(operand, function.parameters))
        return "$", self.converted(call, function.result, type_)

    def _macro(self, type_, operand):
        name = self.global_name("M")
        body = self.pick(
            "((x) ^ (f))",
            "(x ^ \\\n    ~f)",
            f"(min(x, f) ^ ({type_})(x))",
            "mi##n(x, /* the other */ f)",
        )
        self.define(f"#define {name}(x, f) {body}")
        return f"{name}($, $)", operand(), operand()
