"""Keeping glibc from holding on to memory that is no longer used."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def share_heaps() -> None:
    """Otherwise each thread gets a heap of its own, which stays as large as it ever was."""
    _LIBC.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    _LIBC.malloc_trim(0)
