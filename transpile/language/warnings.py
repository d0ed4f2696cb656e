"""The stable names of the warnings. `-Wno-NAME` switches one off."""

WARNINGS = {
    "continued-comment": "A backslash that may be half of a letter puts a line into a comment.",
    "excess-initializers": "An initialiser has too many values. The rest are ignored.",
    "extension-not-enabled": "A feature is used without the pragma that enables its extension.",
    "extra-tokens": "A directive is followed by text that means nothing.",
    "format": "The arguments of `printf` do not match its format.",
    "ignored-attribute": "A known attribute stands where it has no effect.",
    "ignored-option": "A build option has no counterpart here, and changes nothing.",
    "ignored-pragma": "A known pragma is malformed or misplaced, and changes nothing.",
    "incompatible-pointer": "A pointer changes its type or loses a qualifier without a cast.",
    "int-conversion": "A pointer and an integer are mixed without a cast.",
    "lock-step": "More than 32 work-items exchange `volatile __local` memory with no barrier.",
    "lost-layout": "The .cu file is right, but could not keep the source's macros or layout.",
    "macro-redefined": "A macro is defined again with another body. The later one holds.",
    "nonstandard": "Only some compilers accept this. Under `--strict` it is an error.",
    "unknown-attribute": "An attribute is not known, and changes nothing.",
    "unknown-extension": "A pragma names an extension that is not supported, or enables `all`.",
    "unknown-pragma": "A pragma is not known, and changes nothing.",
    "user-warning": "The source has a `#warning`.",
}
