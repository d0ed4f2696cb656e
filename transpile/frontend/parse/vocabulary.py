"""The keywords and punctuators of OpenCL C, as the token types that pycparser's grammar uses.

A keyword that C lacks borrows the type of one that stands in the same places: an address space
is a `CONST`, `kernel` an `INLINE`, `vec_step` a `SIZEOF`. Its text tells them apart.
"""

from __future__ import annotations

from ...language.options import Options
from ...language.source import Token, TokenKind
from ...language.types import LONGLONG, NAMED, NAMED_SINCE_2_0, ULONGLONG, Type
from .syntax import Lexeme

_C_KEYWORDS = """
    auto break case char const continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while _Bool _Generic _Noreturn _Static_assert _Alignas
    __int128 __auto_type
"""
_QUALIFIERS = "global local constant private read_only write_only read_write"
_KEYWORDS = {
    **{word: word.upper() for word in _C_KEYWORDS.split()},
    **{prefix + word: "CONST" for word in _QUALIFIERS.split() for prefix in ("", "__")},
    **{
        f"__{word}{suffix}": word.upper()
        for word in ("const", "volatile", "restrict", "inline", "signed", "typeof", "asm")
        for suffix in ("", "__")
    },
    **dict.fromkeys(("vec_step", "_Alignof", "__alignof", "__alignof__"), "SIZEOF"),
    **dict.fromkeys(("kernel", "__kernel"), "INLINE"),
    **dict.fromkeys(("__attribute", "__attribute__"), "ATTRIBUTE_BEGIN"),
    "__generic": "CONST",
    "__builtin_offsetof": "OFFSETOF",
}
_PUNCTUATORS = """
    ... ELLIPSIS  <<= LSHIFTEQUAL  >>= RSHIFTEQUAL  ++ PLUSPLUS  -- MINUSMINUS  -> ARROW  && LAND
    || LOR  << LSHIFT  >> RSHIFT  <= LE  >= GE  == EQ  != NE  *= TIMESEQUAL  /= DIVEQUAL
    %= MODEQUAL  += PLUSEQUAL  -= MINUSEQUAL  &= ANDEQUAL  |= OREQUAL  ^= XOREQUAL  = EQUALS  + PLUS
    - MINUS  * TIMES  / DIVIDE  % MOD  | OR  & AND  ~ NOT  ^ XOR  ! LNOT  < LT  > GT  ? CONDOP
    ( LPAREN  ) RPAREN  [ LBRACKET  ] RBRACKET  { LBRACE  } RBRACE  , COMMA  . PERIOD  ; SEMI
    : COLON  <: LBRACKET  :> RBRACKET  <% LBRACE  %> RBRACE
"""
_PAIRS = list(zip(_PUNCTUATORS.split()[::2], _PUNCTUATORS.split()[1::2], strict=True))
_KINDS = {
    TokenKind.IDENTIFIER: "ID",
    TokenKind.NUMBER: "INT_CONST_DEC",  # the checker tells integers from floats
    TokenKind.CHARACTER: "CHAR_CONST",
    TokenKind.STRING: "STRING_LITERAL",
    TokenKind.END: "END",
}

DESCRIPTIONS = {kind: f"'{text}'" for text, kind in reversed(_PAIRS)} | {
    "ID": "a name",
    "STRING_LITERAL": "a string",
    "WHILE": "'while'",
}
_SUFFIXES = ("LPAREN", "LBRACKET", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS")
NO_SUFFIX = frozenset(kind for _, kind in _PAIRS if kind not in _SUFFIXES)
QUALIFIERS = frozenset({"CONST", "VOLATILE", "RESTRICT"})
STORAGE = frozenset({"TYPEDEF", "STATIC", "EXTERN", "AUTO", "REGISTER", "INLINE", "_NORETURN"})
TYPE_WORDS = frozenset(
    {"VOID", "_BOOL", "CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "SIGNED", "UNSIGNED"}
    | {"__INT128", "__AUTO_TYPE"}
)
TAGS = frozenset({"STRUCT", "UNION", "ENUM"})
TYPE_STARTS = TYPE_WORDS | TAGS | {"TYPEID", "TYPEOF"}
DECLARATION_STARTS = TYPE_STARTS | QUALIFIERS | STORAGE | {"ATTRIBUTE_BEGIN", "_ALIGNAS"}


def predefined_types(options: Options) -> dict[str, Type]:
    """The types that have a name before the program begins. It may hide them."""
    named = NAMED | {"__int128_t": LONGLONG, "__uint128_t": ULONGLONG}
    return named | NAMED_SINCE_2_0 if options.feature_version >= 200 else named


def is_reserved(word: str) -> bool:
    return word in _KEYWORDS or word in NAMED or word in NAMED_SINCE_2_0 or word == "typeof"


def lexemes(tokens: list[Token], first: int, *, generic: bool) -> list[Lexeme]:
    """The tokens from `first` on, but the pragmas. The last is an `END`."""
    known = _KEYWORDS | dict(_PAIRS) | ({"generic": "CONST"} if generic else {})
    found = [
        Lexeme(known.get(token.text) or _KINDS.get(token.kind, "STRAY"), token.text, index)
        for index, token in enumerate(tokens[first:], first)
        if token.kind is not TokenKind.PRAGMA and token.text != "__extension__"
    ]
    for position, lexeme in enumerate(found):
        if lexeme.value == "typeof" and found[position + 1].type == "LPAREN":
            declared = position > 0 and found[position - 1].type in TYPE_WORDS
            if declared:
                break  # the program has a function of that name
            lexeme.type = "TYPEOF"
    return found
