"""The protobuf wire format, so that tests can write and take apart profiles with no schema."""

import struct


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def head(number, size):
    """What comes before `size` bytes in a field."""
    return varint(number << 3 | 2) + varint(size)


def field(number, value):
    """None is no field, and a list is a repeated one."""
    if value is None:
        return b""
    if isinstance(value, (list, tuple)):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, str):
        value = value.encode()
    return head(number, len(value)) + value


def message(fields):
    """From a dictionary or a list of (number, value)."""
    pairs = fields.items() if isinstance(fields, dict) else fields
    return b"".join(field(number, value) for number, value in pairs)


def _take_varint(data, at):
    number = shift = 0
    while True:
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, at


def parse(data):
    """The list of (number, value) that message() would turn back into the data."""
    pairs = []
    at = 0
    while at < len(data):
        tag, at = _take_varint(data, at)
        if tag & 7 == 1:
            (value,) = struct.unpack_from("<d", data, at)
            at += 8
        else:
            value, at = _take_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        pairs.append((tag >> 3, value))
    return pairs


def every(pairs, number):
    return [value for found, value in pairs if found == number]


def first(pairs, number, default=0):
    return next(iter(every(pairs, number)), default)
