"""The few calls of the HIP runtime that Triton leaves to torch: memory, devices and timers."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_size_t, c_void_p

from tritonir.diagnostics import Diagnostic, TritonIRError
from tritonir.launches.dtypes import Array

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_SIGNATURES: dict[str, list[type]] = {
    "hipGetDeviceCount": [POINTER(c_int)],
    "hipGetDevice": [POINTER(c_int)],
    "hipDeviceGetName": [c_char_p, c_int, c_int],
    "hipDeviceSynchronize": [],
    "hipMalloc": [POINTER(c_void_p), c_size_t],
    "hipFree": [c_void_p],
    "hipMemcpy": [c_void_p, c_void_p, c_size_t, c_int],
    "hipEventCreate": [POINTER(c_void_p)],
    "hipEventDestroy": [c_void_p],
    "hipEventRecord": [c_void_p, c_void_p],
    "hipEventSynchronize": [c_void_p],
    "hipEventElapsedTime": [POINTER(c_float), c_void_p, c_void_p],
}
_WITHOUT_A_GPU = "with no AMD GPU, --device emulator runs the same machine code"


class HipError(RuntimeError):
    """A call failed. Triton's launcher raises a RuntimeError for the same."""


class HipLibrary:
    """Making one checks that there is a GPU: without, Triton's driver crashes the process."""

    def __init__(self) -> None:
        from triton.backends.amd.driver import _get_path_to_hip_runtime_dylib

        try:
            self._library = ctypes.CDLL(_get_path_to_hip_runtime_dylib())
            for name, parameters in _SIGNATURES.items():
                getattr(self._library, name).argtypes = parameters
            self._library.hipGetErrorString.restype = c_char_p
        except (RuntimeError, OSError, AttributeError) as error:
            cause = str(error).partition(" after attempted")[0]
            fix = "install ROCm 6 or later, or set TRITON_LIBHIP_PATH to its libamdhip64.so"
            message = f"running on HIP needs an AMD GPU and its runtime: {cause}"
            raise TritonIRError(Diagnostic(message, notes=(fix, _WITHOUT_A_GPU))) from None
        count = c_int()
        if self._library.hipGetDeviceCount(byref(count)) or not count.value:
            notes = ("check rocminfo and HIP_VISIBLE_DEVICES", _WITHOUT_A_GPU)
            message = "the HIP runtime is installed, but it finds no AMD GPU"
            raise TritonIRError(Diagnostic(message, notes=notes))

    def current_device(self) -> int:
        device = c_int()
        self._call("hipGetDevice", byref(device))
        return device.value

    def device_name(self) -> str:
        name = ctypes.create_string_buffer(256)
        self._call("hipDeviceGetName", name, len(name), self.current_device())
        return name.value.decode(errors="replace")

    @contextlib.contextmanager
    def allocated(self, size: int) -> Iterator[int]:
        with self._handle("hipMalloc", "hipFree", max(size, 1)) as address:
            yield address

    def upload(self, address: int, values: Array) -> None:
        """`values` must be contiguous."""
        self._call("hipMemcpy", address, values.ctypes.data, values.nbytes, _HOST_TO_DEVICE)

    def download(self, address: int, values: Array) -> None:
        self._call("hipMemcpy", values.ctypes.data, address, values.nbytes, _DEVICE_TO_HOST)

    def synchronize(self) -> None:
        self._call("hipDeviceSynchronize")

    def seconds_taken(self, launch: Callable[[], object]) -> float:
        """The time between two events around the work, on the default stream."""
        event = "hipEventCreate", "hipEventDestroy"
        milliseconds = c_float()
        with self._handle(*event) as start, self._handle(*event) as stop:
            self._call("hipEventRecord", start, None)
            launch()
            self._call("hipEventRecord", stop, None)
            self._call("hipEventSynchronize", stop)
            self._call("hipEventElapsedTime", byref(milliseconds), start, stop)
        return milliseconds.value / 1000

    @contextlib.contextmanager
    def _handle(self, create: str, destroy: str, *arguments: int) -> Iterator[int]:
        handle = c_void_p()
        self._call(create, byref(handle), *arguments)
        try:
            yield handle.value or 0
        finally:
            getattr(self._library, destroy)(handle)  # An error here would hide the first one.

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise HipError(f"{name}: {self._library.hipGetErrorString(status).decode()}")
