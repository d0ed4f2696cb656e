"""Carries a user's edits into a new translation: three texts in, one out, by `git merge-file`.

    base          edited               new           merged
    x[i] *= by;   x[i] *= by;          x[i] += by;   x[i] += by;
    }             }                    }             }
                  // reviewed                        // reviewed

The result keeps the edited file's line ends and byte order mark. It ends in the checksum of the new
translation, which is its base from then on.
"""

from __future__ import annotations

import codecs
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from ..language.errors import Error
from .checksums import checksum_line, normalised, without_checksums
from .files import explained

_LABELS = ("your edits", "earlier translation", "new translation")
_MOST_CONFLICTS = 127  # git's exit status counts them up to this; a larger one is a failure


def merged(edited: bytes, base: bytes, new: str) -> bytes:
    """It has conflict markers where both sides changed. Raises `Error` if git cannot do it."""
    texts = without_checksums(edited), base, normalised(new)
    with explained("run", "git"), TemporaryDirectory() as folder:
        for label, text in zip(_LABELS, texts, strict=True):
            Path(folder, label).write_bytes(text.removesuffix(b"\n") + b"\n")
        done = subprocess.run(
            ["git", "-c", "merge.conflictStyle=merge", "merge-file", "--stdout", *_LABELS],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name[:4] != "GIT_"},
            capture_output=True,
            check=False,
        )
    if not (0 <= done.returncode <= _MOST_CONFLICTS and done.stdout):
        raise Error(f"git cannot merge it: {done.stderr.decode(errors='replace').strip()}")
    result = done.stdout + checksum_line(new).encode()
    if 2 * edited.count(b"\r\n") > edited.count(b"\n"):
        result = result.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + result if edited.startswith(codecs.BOM_UTF8) else result
