"""The schema's messages, fields and enum values, as protoc reads them."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet


def files(root: Path) -> Any:
    command = ["protoc", f"-I{root}/proto", "-o/dev/stdout", *map(str, root.glob("proto/tumble/v1/*.proto"))]
    return FileDescriptorSet.FromString(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout).file


def field_type(message: Any, field: Any) -> str:
    name: str = field.type_name.removeprefix(".tumble.v1.") or FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    if field.label == FieldDescriptorProto.LABEL_REPEATED:
        return f"repeated {name}"
    if field.proto3_optional:
        return f"optional {name}"
    return f"{name} in oneof {message.oneof_decl[field.oneof_index].name}" if field.HasField("oneof_index") else name


def members(scope: str, messages: Any, enums: Any) -> Iterator[str]:
    for enum in enums:
        yield from (f"{scope}{enum.name}.{value.name} = {value.number}" for value in enum.value)
    for message in messages:
        name = scope + message.name
        yield from (f"{name}.{field.name} = {field.number}: {field_type(message, field)}" for field in message.field)
        yield from members(f"{name}.", message.nested_type, message.enum_type)


def facts(root: Path) -> Iterator[str]:
    for file in files(root):
        yield from (f"{one.name} in {file.name}" for one in [*file.message_type, *file.enum_type])
        yield from members("", file.message_type, file.enum_type)
