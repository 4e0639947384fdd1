"""Messages from dictionaries that are spelled as the server's JSON is, with NumPy values allowed.

The runtime's own mapping takes neither those nor lower-case enum values, and does not say which key was meant.
"""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message

from tumble._connection import TumbleError
from tumble.v1 import command_pb2
from tumble.v1.session_pb2 import ClientMessage

Command = Mapping[str, Any] | command_pb2.Command
M = TypeVar("M", bound=Message)


def build(kind: type[M], /, **fields: object) -> M:
    """A value may be a message too. None leaves its field out."""
    message: M = kind()
    _fill(message, fields, "")
    return message


def build_request(world: str, **request: object) -> ClientMessage:
    try:
        return build(ClientMessage, world=world, **request)
    except TumbleError as error:  # whose place starts with the request's own field, which the caller never wrote
        raise TumbleError(error.code, error.message.partition(".")[2] or error.message) from None


def _unknown(what: str, name: object, known: Iterable[str]) -> ValueError:
    nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0)
    return ValueError(f'unknown {what} "{name}"' + (f'; did you mean "{nearest[0]}"?' if nearest else ""))


def _fill(message: Any, fields: object, place: str) -> None:
    message.SetInParent()
    if isinstance(fields, Message):
        message.CopyFrom(fields)
        return
    if not isinstance(fields, Mapping):
        raise TypeError(f"expected a dictionary, not {type(fields).__name__}")
    descriptor = message.DESCRIPTOR
    for key, value in fields.items():
        field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
        try:
            if field is None:
                raise _unknown("key", key, descriptor.fields_by_name)
            if value is not None:
                _set(message, field, value, f"{place}{key}")
        except (TypeError, ValueError, OverflowError) as error:
            raise TumbleError("invalid", f"{place}{key}: {error}") from None


def _set(message: Any, field: Any, value: object, place: str) -> None:
    # A second member of a oneof would silently take the place of the first.
    rival = field.containing_oneof and message.WhichOneof(field.containing_oneof.name)
    if rival:
        raise ValueError(f'it cannot stand beside "{rival}"')
    if isinstance(value, np.ndarray | np.generic):
        value = value.ravel().tolist() if value.ndim else value.item()
    target = getattr(message, field.name)
    if isinstance(target, Message):
        _fill(target, value, f"{place}.")
    elif not hasattr(target, "extend"):
        setattr(message, field.name, _scalar(field, value))
    elif isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"expected a list, not {type(value).__name__}")
    elif field.message_type:
        for index, item in enumerate(value):
            _fill(target.add(), item, f"{place}[{index}].")
    else:
        target.extend([_scalar(field, item) for item in value])


def _scalar(field: Any, value: object) -> object:
    if not (field.enum_type and isinstance(value, str)):
        return value.item() if isinstance(value, np.generic) else value
    names = field.enum_type.values_by_name
    if value.upper() not in names:
        raise _unknown("value", value, (name.lower() for name in names))
    return names[value.upper()].number
