"""Stands in for `cupy`: NumPy's functions, on arrays in the emulated GPU's memory."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from . import compiler, cuda

__version__ = "13.6.0+emulated"


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, shape, dtype=float, memptr=None):
        dtype = np.dtype(dtype)
        nbytes = int(np.prod(shape)) * dtype.itemsize
        owner = memptr or cuda.alloc(nbytes)
        interface = {"shape": (nbytes,), "typestr": "|u1", "data": (owner.ptr or 1, False)}
        raw = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
        self._hold(np.ndarray(shape, dtype, raw))

    def _hold(self, view):
        self._view, self._c_contiguous = view, view.flags.c_contiguous
        self.data = SimpleNamespace(ptr=view.ctypes.data if view.size else 0, device_id=0)
        return self

    @property
    def __cuda_array_interface__(self):
        return self._view.__array_interface__ | {"data": (self.data.ptr, False)}

    def get(self):
        cuda.runtime.deviceSynchronize()
        return self._view.copy()

    def __array__(self, *arguments, **settings):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __array_ufunc__(self, function, method, *arguments, **settings):
        return _call(getattr(function, method), *arguments, **settings)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._view, name)
        return partial(_call, found) if callable(found) else _on_device(found)

    def __getitem__(self, index):
        return _call(self._view.__getitem__, index)

    def __setitem__(self, index, value):
        _call(self._view.__setitem__, index, value)

    def __len__(self):
        return len(self._view)


def _on_host(value):
    if isinstance(value, tuple):
        return tuple(map(_on_host, value))
    return value._view if isinstance(value, ndarray) else value


def _on_device(value):
    if not isinstance(value, np.ndarray):
        return value
    if cuda.runtime.pointerGetAttributes(value.ctypes.data).device == 0:
        return object.__new__(ndarray)._hold(value)
    copy = ndarray(value.shape, value.dtype)
    copy._view[...] = value
    return copy


def _call(function, *arguments, **settings):
    cuda.runtime.deviceSynchronize()
    settings = {name: _on_host(value) for name, value in settings.items()}
    return _on_device(function(*_on_host(arguments), **settings))


def RawKernel(code, name, options=()):
    module = cuda.Module()
    module.load(compiler.compile_module(code, options))
    return module.get_function(name)


def asnumpy(array):
    return array.get()


def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    found = getattr(np, name)
    return partial(_call, found) if callable(found) and not isinstance(found, type) else found
