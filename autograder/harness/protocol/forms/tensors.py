"""The forms of PyTorch's values. The library is imported only when such a value crosses."""

import sys
from importlib import import_module
from typing import Any, NoReturn

from autograder.harness.protocol.forms.arrays import check_shape
from autograder.harness.protocol.forms.base import Form, NoForm, Parts, check
from autograder.harness.protocol.messages import CannotCross


def _torch() -> Any:
    return import_module("torch")


def _dtype(name: str) -> Any:
    dtype = vars(_torch()).get(name)
    check(type(dtype) is _torch().dtype, "dtype")
    return dtype


def tensor_bytes(tensor: Any) -> bytes:
    """The elements of a tensor, row by row. NumPy need not be installed."""
    data = bytearray(tensor.numel() * tensor.element_size())
    if data:
        _torch().frombuffer(data, dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    return bytes(data)


def _tensor_parts(tensor: Any) -> Parts:
    torch = _torch()
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.device.type != "cpu":
        raise NoForm
    data = tensor_bytes(tensor)
    gradient = tensor.grad if tensor.is_leaf else None
    return [tensor.dtype, tuple(tensor.shape), data, tensor.requires_grad, tensor.is_leaf, gradient]


def _tensor(
    dtype: Any, shape: tuple[int, ...], data: bytes, needs_grad: bool, is_leaf: bool, gradient: Any
) -> Any:
    torch = _torch()
    check(type(dtype) is torch.dtype and type(data) is bytes and type(shape) is tuple, "tensor")
    check(not str(dtype).startswith("torch.q"), "dtype")
    check_shape(shape)
    # The tensor must come out the same inside `no_grad` and `inference_mode`.
    with torch.inference_mode(False), torch.enable_grad():
        flat = torch.empty(0, dtype=dtype)
        if data:
            flat = torch.frombuffer(bytearray(data), dtype=dtype)
        tensor = flat.reshape(shape).clone().requires_grad_(needs_grad)
        if needs_grad and not is_leaf:
            tensor = tensor.clone()
            tensor.register_hook(_refuse_gradient)
        else:
            tensor.grad = gradient
    return tensor


def _refuse_gradient(gradient: Any) -> NoReturn:
    raise CannotCross("a gradient cannot flow back into the other process")


def refuse_optimiser(value: Any) -> None:
    """Raise CannotCross for a PyTorch optimiser.

    A copy would train copies of the weights, and the check would see no progress.
    """
    torch = sys.modules.get("torch")
    if torch and "optim" in vars(torch) and issubclass(type(value), torch.optim.Optimizer):
        raise CannotCross("an optimiser cannot be passed in; train in an @in_sandbox function")


def pickled_weights(value: Any) -> Any:
    """How to pickle the weights inside a copied model, so that no gradient is lost in silence."""
    torch = sys.modules.get("torch")
    if torch and type(value) is torch.nn.Parameter and value.requires_grad:
        return copied_weights, (value.detach(),)
    return NotImplemented


def copied_weights(data: Any) -> Any:
    """Rebuild a copied model's weights so that a gradient which reaches them raises an error."""
    weights = _torch().nn.Parameter(data)
    weights.register_hook(_torch().utils.hooks.unserializable_hook(_refuse_gradient))
    return weights


def _parameter(*parts: Any) -> Any:
    tensor = _tensor(*parts)
    parameter = _torch().nn.Parameter(tensor.detach(), tensor.requires_grad)
    parameter.grad = tensor.grad
    return parameter


def _assign_tensor(target: Any, source: Any) -> None:
    if (target.shape, target.dtype) == (source.shape, source.dtype):
        target.data.copy_(source.data)  # so that views of the tensor change too
    else:
        target.data = source.data
    if target.is_leaf and source.is_leaf:
        target.requires_grad_(source.requires_grad)
        target.grad = source.grad


def _generator(state: Any) -> Any:
    return _torch().Generator().set_state(state)


FORMS = [
    Form("torch.Tensor", _tensor_parts, _tensor, _assign_tensor),
    Form("torch.Parameter", _tensor_parts, _parameter, _assign_tensor),
    Form("torch.dtype", lambda dtype: [str(dtype).removeprefix("torch.")], _dtype),
    Form("torch.Size", list, lambda *sizes: _torch().Size(sizes)),
    Form("torch.device", lambda device: [str(device)], lambda name: _torch().device(name)),
    Form(
        "torch.Generator",
        lambda generator: [generator.get_state()],
        _generator,
        lambda target, source: target.set_state(source.get_state()),
    ),
]
