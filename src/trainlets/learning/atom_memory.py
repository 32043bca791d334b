"""The dense row that a step rule keeps for each atom: exact, or in a byte an entry."""

from math import prod

import numpy as np

from trainlets.dictionary.resident import ResidentBasis
from trainlets.kernels.checks import checked_array
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, CoarseMemory
from trainlets.runtime.npz_container import check_array

# Entries up to which an exact memory costs little time or room.
COARSE_FROM = 2**24

type Memory = Array | CoarseMemory


def new_memory(basis: ResidentBasis, shape: tuple[int, int], coarse: bool) -> Memory:
    device = basis.device
    needed, free = prod(shape) * (1 if coarse else basis.dtype.itemsize), device.free_bytes()
    if needed > free:
        raise MemoryError(
            f"{shape[0]:,} atoms over {shape[1]:,} wavelets need {needed / 1e9:.1f} GB, and "
            f"{free / 1e9:.1f} GB are free: use fewer atoms, smaller images or patches"
        )
    if coarse:
        return CoarseMemory(device.zeros(shape, np.int8), device.zeros(shape[:1], basis.dtype))
    return device.zeros(shape, basis.dtype)


def checked_memory(
    basis: ResidentBasis, memory: Memory, shape: tuple[int, int], coarse: bool
) -> Memory:
    """On the device. An exact memory stays so, and a coarse one only if `coarse` allows."""
    device, dtype = basis.device, basis.dtype
    if not isinstance(memory, CoarseMemory):
        return checked_array(device, memory, shape, dtype, "momentum")
    levels = checked_array(device, memory.levels, shape, np.int8, "momentum")
    units = checked_array(device, memory.units, shape[:1], dtype, "momentum's unit")
    return CoarseMemory(levels, units) if coarse else levels * units[:, None]


def forget_atoms(memory: Memory, chosen: Array) -> None:
    (memory.levels if isinstance(memory, CoarseMemory) else memory)[chosen] = 0


def download_memory(device: Device, memory: Memory) -> Memory:
    if isinstance(memory, CoarseMemory):
        return CoarseMemory(*map(device.download, memory))
    return device.download(memory)


def memory_to_file(device: Device, memory: Memory) -> dict[str, np.ndarray]:
    memory = download_memory(device, memory)
    if isinstance(memory, CoarseMemory):
        return {"memory": memory.levels, "memory_units": memory.units}
    return {"memory": memory}


def memory_from_file(
    arrays: dict[str, np.ndarray], shape: tuple[int, int], dtype: np.dtype
) -> Memory:
    if "memory_units" not in arrays:
        return check_array(arrays["memory"], "memory", shape, dtype)
    return CoarseMemory(
        check_array(arrays["memory"], "memory", shape, np.int8),
        check_array(arrays["memory_units"], "memory_units", shape[:1], dtype, least=0),
    )
