"""PyOpenCL's algorithms or CuPy's sort, as a peer that src/algorithms/peer.rs drives."""

import os
import statistics
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]


@dataclass
class Peer:
    """Each work returns the arrays of its result, on the host or on the device."""

    works: dict[str, Callable[[], Sequence[Any]]]
    finish: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def find_device(platform_name: str, name: str) -> Any:
    """Finds a device of PyOpenCL's, whose own loader reads only a folder of drivers."""
    import pyopencl as cl

    with tempfile.TemporaryDirectory() as vendors:
        if listed := os.environ.get("OCL_ICD_FILENAMES"):
            for index, library in enumerate(listed.split(":")):
                Path(vendors, f"{index}.icd").write_text(library + "\n")
            system = os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
            for entry in Path(system).glob("*.icd"):
                Path(vendors, entry.name).write_text(entry.read_text())
            os.environ["OCL_ICD_VENDORS"] = vendors
        for platform in cl.get_platforms():
            if platform.name == platform_name:
                for device in platform.get_devices():
                    if name in device.name:
                        return device
    sys.exit(f"PyOpenCL does not see {name}")


def opencl(device: Any, inputs: list[Words]) -> Peer:
    import pyopencl as cl
    from pyopencl import algorithm, array, reduction, scan, tools

    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    # Without a pool, most of its time would go to allocating.
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    keys, values, x, y = (array.to_device(queue, words, pool) for words in inputs)
    x, y = x.view(np.float32), y.view(np.float32)
    sums = array.empty_like(keys)

    xor = reduction.ReductionKernel(context, np.uint32, "0", "a ^ b", "k[i]", "uint *k")
    inclusive = scan.InclusiveScanKernel(context, np.uint32, "a + b", "0")
    exclusive = scan.ExclusiveScanKernel(context, np.uint32, "a + b", "0")
    sort = algorithm.RadixSort(context, "uint *k", "k[i]", ["k"])
    sort_by_key = algorithm.RadixSort(context, "uint *k, uint *v", "k[i]", ["k", "v"])

    def select() -> Sequence[Any]:
        kept, count, _ = algorithm.copy_if(keys, "ary[i] < 0x80000000u")
        return [kept[: int(count.get())]]

    works: dict[str, Callable[[], Sequence[Any]]] = {
        "sum": lambda: [array.sum(x).get()],
        "dot": lambda: [array.dot(x, y).get()],
        "min": lambda: [array.min(keys).get()],
        "max": lambda: [array.max(keys).get()],
        "reduce": lambda: [xor(keys).get()],
        "inclusive_scan": lambda: [inclusive(keys, sums)],
        "exclusive_scan": lambda: [exclusive(keys, sums)],
        "select": select,
        "sort": lambda: sort(keys, key_bits=32)[0],
        "sort_by_key": lambda: sort_by_key(keys, values, key_bits=32)[0],
    }
    return Peer(works, queue.finish)


def cuda(unsorted: Words) -> Peer:
    import cupy

    original = cupy.asarray(unsorted)
    keys = original.copy()

    def sort() -> Sequence[Any]:
        keys.sort()
        return [keys]

    return Peer({"sort": sort}, cupy.cuda.Device().synchronize, lambda: cupy.copyto(keys, original))


def answer(peer: Peer, name: str, runs: int) -> None:
    times: list[float] = []
    for _ in range(runs):
        result: Sequence[Any] = []
        peer.prepare()
        peer.finish()
        start = time.perf_counter()
        result = peer.works[name]()
        peer.finish()
        times.append(time.perf_counter() - start)
    on_host = (part.get() if hasattr(part, "get") else part for part in result)
    data = b"".join(part.tobytes() for part in on_host)
    sys.stdout.buffer.write(struct.pack("=dQ", statistics.median_high(times), len(data) // 4))
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def main() -> None:
    library, platform, device, length = sys.argv[1:]
    inputs = [np.frombuffer(sys.stdin.buffer.read(4 * int(length)), np.uint32) for _ in range(4)]
    peer = cuda(inputs[0]) if library == "cuda" else opencl(find_device(platform, device), inputs)
    for line in sys.stdin.buffer:
        name, runs = line.decode().split()
        answer(peer, name, int(runs))


if __name__ == "__main__":
    main()
