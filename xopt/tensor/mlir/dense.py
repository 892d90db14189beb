"""Constants as bit patterns. The bindings give buffers for only the commonest element types."""

import re
from typing import Any

import numpy as np

from xopt.tensor.graph import Patterns
from xopt.tensor.scalars.numbers import from_real
from xopt.tensor.types import BOOL, Element, TensorType


def read(ir: Any, op: Any, attribute: Any, type_: TensorType) -> Patterns | None:
    """Return the flat elements, or one if it is a splat; None if they are not in the file."""
    element = type_.element
    if not isinstance(attribute, ir.DenseElementsAttr):  # a resource, unless it is sparse
        text = op.clone(ip=False).operation.get_asm()  # only an op on its own prints its resources
        blob = re.search(r'\{-#.*?"0x[0-9A-F]{8}([0-9A-F]*)"', text, re.DOTALL)
        data = _from_hex(blob[1], element) if blob else None  # after four bytes of alignment
        return data if data is not None and data.size == type_.size else None
    if element is BOOL and not attribute.is_splat:
        return np.array(attribute).astype(np.uint64).ravel()
    text = str(attribute).removeprefix("dense<").partition(">")[0]
    if text.startswith('"0x'):
        return _from_hex(text[3:-1], element)
    return np.array([number(it, element) for it in re.findall(r"[^][,\s]+", text)], np.uint64)


def number(word: str, element: Element) -> int:
    """Return the bit pattern of a number as MLIR prints it."""
    if element is BOOL:
        return int(word == "true")
    if element.is_float and not word.startswith("0x"):
        return from_real(element, float(word))
    return int(word, 0) & element.ones


def write(ir: Any, data: Patterns, type_: TensorType) -> Any:
    tensor = TensorType(type_.shape, type_.element)
    if not type_.size:
        return ir.Attribute.parse(f"dense<> : {tensor}")
    if type_.element is BOOL:
        return ir.Attribute.parse(f"dense<{str(data.astype(bool).tolist()).lower()}> : {tensor}")
    octets = data.astype("<u8").reshape(-1, 1).view(np.uint8)[:, : _bytes(type_.element)]
    return ir.Attribute.parse(f'dense<"0x{octets.tobytes().hex()}"> : {tensor}')


def _bytes(element: Element) -> int:
    return (element.width + 7) // 8


def _from_hex(digits: str, element: Element) -> Patterns:
    octets = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, _bytes(element))
    words = np.pad(octets, ((0, 0), (0, 8 - octets.shape[1]))).view("<u8").ravel()
    return words.astype(np.uint64) & np.uint64(element.ones)
