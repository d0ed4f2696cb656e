"""The stable names of the warnings. `-Wno-NAME` switches one off."""

WARNINGS = {
    "extension-not-enabled": "A feature is used without the pragma that enables its extension.",
    "extra-tokens": "A directive is followed by text that means nothing.",
    "ignored-option": "A build option has no counterpart here, and changes nothing.",
    "ignored-pragma": "A known pragma is malformed or misplaced, and changes nothing.",
    "lock-step": "Work-items exchange `volatile __local` memory with no barrier between.",
    "macro-redefined": "A macro is defined again with another body. The later one holds.",
    "unknown-extension": "A pragma names an extension that is not supported, or enables `all`.",
    "unknown-pragma": "A pragma is not known, and changes nothing.",
    "user-warning": "The source has a `#warning`.",
}
