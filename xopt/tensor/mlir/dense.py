"""Constants as bit patterns, by way of the hexadecimal form that MLIR has for every type.

The bindings fail on an attribute of complex numbers, so it is only handled as text, or in a list.
"""

import re
from typing import Any

import numpy as np

from xopt.tensor.graph import Patterns
from xopt.tensor.types import BOOL, Element, TensorType

_LONGEST_IN_DECIMAL = 100
"""MLIR prints a longer constant in hexadecimal, unless it is a splat."""


def read(ir: Any, op: Any, key: str, type_: TensorType) -> Patterns | None:
    """Return the flat elements, or one if it is a splat; None if they are not in the file."""
    element = type_.element
    attribute = None if element.kind == "complex" else op.attributes[key]
    if not isinstance(attribute, ir.DenseElementsAttr):
        # Only an op on its own prints its resources.
        text = op.clone(ip=False).operation.get_asm(print_generic_op_form=True)
        if blob := re.search(r'\{-#.*?"0x[0-9A-F]{8}([0-9A-F]*)"', text, re.DOTALL):
            data = _from_hex(blob[1], element)  # after four bytes of alignment
            return data if data.size == type_.size else None
        found = re.search(rf"<\{{{key} = dense<([^>]*)>", text)
        return _from_text(ir, found[1], element) if found else None
    if element is BOOL:
        is_true = attribute.get_splat_value().value if attribute.is_splat else attribute
        return np.array(is_true).astype(np.uint64).ravel() if type_.size else np.zeros(0, np.uint64)
    return _from_text(ir, str(attribute).removeprefix("dense<").partition(">")[0], element)


def write(data: Patterns, type_: TensorType) -> str:
    """Return the text of the attribute."""
    tensor = TensorType(type_.shape, type_.element.storage)
    if not type_.size:
        return f"dense<> : {tensor}"
    if type_.element is BOOL:
        return f"dense<{str(data.astype(bool).tolist()).lower()}> : {tensor}"
    size = _bytes(type_.element)
    if size > 8:
        octets = b"".join(it.to_bytes(size, "little") for it in data.flat)
    else:
        octets = data.astype("<u8").reshape(-1, 1).view(np.uint8)[:, :size].tobytes()
    return f'dense<"0x{octets.hex()}"> : {tensor}'


def _bytes(element: Element) -> int:
    return (element.width + 7) // 8


def _from_text(ir: Any, text: str, element: Element) -> Patterns:
    """Have MLIR itself turn decimal numbers into bits, by adding elements until it prints hex."""
    if text.startswith('"0x'):
        return _from_hex(text[3:-1], element)
    words = re.findall(r"\(.*?\)|[^][,\s]+", text)
    filler = ["(0x0,0x0)", "(0x1,0x1)"] if element.kind == "complex" else ["0x0", "0x1"]
    padded = words + filler * (_LONGEST_IN_DECIMAL // 2 + 1)
    name = f"i{element.width}" if element.storage.is_integer else element
    longer = ir.Attribute.parse(f"[dense<[{','.join(padded)}]> : tensor<{len(padded)}x{name}>]")
    return _from_hex(str(longer).split('"')[1][2:], element)[: len(words)]


def _from_hex(digits: str, element: Element) -> Patterns:
    octets = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, _bytes(element))
    if element.width > 64:
        return np.array([int.from_bytes(it, "little") & element.ones for it in octets], object)
    words = np.pad(octets, ((0, 0), (0, 8 - octets.shape[1]))).view("<u8").ravel()
    return words.astype(np.uint64) & np.uint64(element.ones)
