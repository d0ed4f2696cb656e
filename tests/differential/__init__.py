"""Differential testing: random kernels must give one result, whoever compiles them and however.

`kernels.py` writes them from `statements.py` and `expressions.py`, `running.py` runs them, and
`reduction.py` shrinks one that fails. `python -m differential --help`, in `tests/`, is the runner.
"""
