"""Keep freed memory for the next picture."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_LARGEST_BLOCK = 32 * 2**20  # the most that every glibc accepts
_MOST_KEPT = 256 * 2**20


def reuse_freed_memory() -> None:
    """Left alone, glibc hands each large array back to the system, which must then map and clear it anew.

    That can double the time of a photo. Other allocators, and one that the user has tuned, are left as they are.
    """
    is_tuned = "MALLOC_MMAP_THRESHOLD_" in os.environ or "MALLOC_TRIM_THRESHOLD_" in os.environ
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc" and not is_tuned:
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK)
        glibc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
