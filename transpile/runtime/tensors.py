"""PyTorch's tensors as arguments: where their bytes are, their stream, and autograd's view of them.

Only a caller that holds a tensor gets here, so PyTorch is already imported.
"""

from __future__ import annotations

import sys
from typing import Any, NoReturn

import numpy as np

from ..language.errors import LaunchError
from .dtypes import DType


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def check(tensor: Any) -> None:
    if not (tensor.is_cuda or tensor.is_cpu) or tensor.layout != sys.modules["torch"].strided:
        raise LaunchError(f"the tensor is {tensor.layout} on {tensor.device}; pass a dense one")
    if tensor.is_conj() or tensor.is_neg():
        raise LaunchError("the tensor is a lazy view; call resolve_conj().resolve_neg()")


def dtype_of(tensor: Any) -> DType:
    """One that NumPy lacks, such as bfloat16, is that many raw bytes."""
    name = str(tensor.dtype).removeprefix("torch.")
    return np.dtype(name if name in np.sctypeDict else f"V{tensor.element_size()}")


def current_stream(gpu: int) -> int:
    """As Triton reads it: `torch.cuda.current_stream` takes longer than a launch."""
    stream: int = sys.modules["torch"]._C._cuda_getCurrentRawStream(gpu)
    return stream


def mark_written(tensor: Any) -> None:
    """Tells autograd, so that it raises an error rather than give a wrong gradient.

    A new version spoils the uses that saved the tensor. A result that is part of a graph has also
    changed in a way that the graph does not hold, unless gradients are off, as they are in the
    `forward` of a `torch.autograd.Function`.
    """
    torch = sys.modules["torch"]
    if not tensor.is_inference():
        torch.autograd.graph.increment_version(tensor)
    if tensor.requires_grad and torch.is_grad_enabled():
        whole = tensor if tensor._base is None else tensor._base
        if whole.grad_fn is not None:
            whole.register_hook(_no_derivative)


def _no_derivative(gradient: object) -> NoReturn:
    raise RuntimeError(
        "a tensor of this graph was modified by an inplace operation, a cl2cuda kernel, whose "
        "derivative is unknown; launch it in a torch.autograd.Function"
    )
