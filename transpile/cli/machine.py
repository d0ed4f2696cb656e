"""`cl2cuda devices` and `cl2cuda cache`: they print what this machine has."""

import warnings
from enum import StrEnum
from typing import Annotated

import typer

from ..language.errors import DeviceError
from .terminal import say, size, table


class CacheAction(StrEnum):
    SHOW = "show"
    CLEAR = "clear"


def devices() -> None:
    """List the devices, and say what a missing one needs."""
    from ..runtime import discovery

    for device in discovery.devices():
        if isinstance(device, discovery.MissingDevice):
            say(f"{device.id}: not available", "doubt")
            table([("why", device.reason), ("to fix", device.remedy)], "  ")
        else:
            say(f"{device.id}: {device.name}", "good")
            memory = f"{size(device.global_memory_size)}, {size(device.local_memory_size)} local"
            rows = [
                ("compute units", str(device.compute_units)),
                ("memory", memory),
                ("largest group", f"{device.max_work_group_size:,} work-items"),
                ("compiler", device.compiler),
            ]
            table(rows, "  ")
    try:
        with warnings.catch_warnings(action="ignore"):  # the list has said why a GPU is missing
            say(f"auto is {discovery.get_device('auto').id}")
    except DeviceError as error:
        say(f"auto has no device: {error}", "doubt")


def cache(
    action: Annotated[CacheAction, typer.Argument(metavar="[show|clear]")] = CacheAction.SHOW,
    clear: Annotated[bool, typer.Option("--clear", help="The same as 'cache clear'.")] = False,
) -> None:
    """Show the cache of built programs, or clear it.

    CL2CUDA_CACHE_DIR moves it.
    """
    from ..toolchain.cache import cache_usage, clear_cache

    if clear or action == CacheAction.CLEAR:
        usage = clear_cache()
        entries = f"{usage.entries:,} {'entry' if usage.entries == 1 else 'entries'}"
        say(f"Removed {entries}, {size(usage.nbytes)}, from {usage.folder}")
    else:
        usage = cache_usage()
        used = f"{size(usage.nbytes)} of at most {size(usage.limit)}"
        table([("folder", str(usage.folder)), ("entries", f"{usage.entries:,}"), ("size", used)])
