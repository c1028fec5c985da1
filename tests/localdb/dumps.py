"""Looks inside a dump."""

import pyarrow as pa


def unpacked(dump):
    """Its tar archive, or None if it is too damaged to have one."""
    try:
        return pa.CompressedInputStream(pa.BufferReader(dump.removeprefix(b"DZV1")), "zstd").read()
    except OSError:
        return None
