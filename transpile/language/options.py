"""Build options: what `clBuildProgram` takes, and cl2cuda's own switches."""

from __future__ import annotations

from .classes import frozen


@frozen
class Options:
    macros: tuple[tuple[str, str | None], ...] = ()  # -D and, with None, -U, in order
    include_dirs: tuple[str, ...] = ()
    version: int = 120  # -cl-std: 100, 110, 120, 200, 300 or 310
    version_given: bool = False
    no_warnings: bool = False
    warnings_as_errors: bool = False
    silenced: frozenset[str] = frozenset()  # -Wno-NAME
    strict: bool = False

    # An option that implies others sets their fields too.
    single_precision_constant: bool = False
    denorms_are_zero: bool = False
    correctly_rounded_divide_sqrt: bool = False
    mad_enable: bool = False
    no_signed_zeros: bool = False
    unsafe_math: bool = False
    finite_math: bool = False
    fast_relaxed_math: bool = False
    uniform_work_group_size: bool = True  # False from 2.0 on, unless the option is given
    optimize: bool = True  # False under -cl-opt-disable
    max_registers: int | None = None  # -cl-nv-maxrregcount

    plain: bool = False  # --plain: atomics one to one, with no tuning
    atomics: str = "native"  # --atomics native|cas
    load_first: bool = False  # --load-first: wherever it is legal, whatever the target's size
    exact_filtering: bool = False  # --exact-filtering: to `float` accuracy, not by texture units

    @property
    def feature_version(self) -> int:
        """The version whose features a program may use. `version` is what its macros say.

        With no -cl-std, NVIDIA's driver takes all of OpenCL C 3.0.
        """
        return self.version if self.version_given or self.strict else 300

    @property
    def tune_atomics(self) -> bool:
        return self.optimize and not self.plain

    def severity_of(self, warning: str) -> str | None:
        """What a warning of this name is reported as, if at all."""
        if self.no_warnings or warning in self.silenced:
            return None
        return "error" if self.warnings_as_errors else "warning"
