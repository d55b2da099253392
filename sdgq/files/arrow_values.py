"""Arrow values as JSON and back, since rows travel through Redis as JSON."""

import base64
import json
from datetime import date, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from uuid import UUID

from sdgq.records import Columns

if TYPE_CHECKING:
    import pyarrow as pa

_MICROSECOND = timedelta(microseconds=1)


def json_safe(value: Any) -> Any:
    """Dates and times become ISO 8601, durations seconds, decimals their digits and bytes base64."""
    match value:
        case str() | int() | float() | None:
            return value
        case dict():
            return {key: json_safe(member) for key, member in value.items()}
        case list() | tuple():
            return [json_safe(item) for item in value]
        case date() | time():
            return value.isoformat()
        case timedelta():
            return str(Decimal(value // _MICROSECOND) / 10**6)
        case bytes():
            return base64.b64encode(value).decode()
    return str(value)


def decoded(value: Any) -> Any:
    """What a text holds, if that is JSON. Any other value is itself."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def to_arrow(rows: list[Columns], schema: "pa.Schema") -> "pa.Table":
    """The inverse of `json_safe`. A column that a row lacks is null there."""
    import pyarrow as pa

    columns = [_array([row.get(field.name) for row in rows], field.type) for field in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def _array(values: list[Any], kind: "pa.DataType") -> "pa.Array":
    import pyarrow as pa

    return pa.array([_restore(value, kind) for value in values], _storage(kind)).cast(kind)


def _storage(kind: "pa.DataType") -> "pa.DataType":
    """Arrow builds no array of an extension type from Python's values."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_storage(field.type)) for field in kind])
    return pa.list_(_storage(kind.value_type)) if pa.types.is_list(kind) else getattr(kind, "storage_type", kind)


def _restore(value: Any, kind: "pa.DataType") -> Any:
    import pyarrow as pa

    if kind == pa.json_() and value is not None:
        return value if isinstance(value, str) and decoded(value) != value else json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str | list | dict) or kind == pa.string():
        return value
    if isinstance(kind, pa.BaseExtensionType):
        return UUID(str(value)).bytes if kind == pa.uuid() else _restore(value, kind.storage_type)
    if pa.types.is_dictionary(kind):
        return _restore(value, kind.value_type)
    if isinstance(value, str):
        return _parse(value, kind)
    if isinstance(value, dict):
        return {field.name: _restore(value.get(field.name), field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(_restore(key, kind.key_type), _restore(item, kind.item_type)) for key, item in value]
    return [_restore(item, kind.value_type) for item in value]


def _parse(text: str, kind: "pa.DataType") -> Any:
    import pyarrow as pa

    if pa.types.is_timestamp(kind):
        # Arrow's own parser keeps the nanoseconds that `datetime` would drop.
        return pa.scalar(text).cast(kind).value
    if pa.types.is_date(kind):
        return date.fromisoformat(text)
    if pa.types.is_time(kind):
        return time.fromisoformat(text)
    if pa.types.is_duration(kind):
        return int(Decimal(text) * 10**6) * _MICROSECOND
    if pa.types.is_decimal(kind):
        return Decimal(text)
    return base64.b64decode(text) if "binary" in str(kind) else text
