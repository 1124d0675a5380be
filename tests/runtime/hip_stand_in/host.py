"""What torch would be to the JIT: an active driver, and tensors on the device."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import triton
from runtime.hip_stand_in import device
from triton.backends.amd.compiler import HIPBackend

from tritonir.runtime.amd_stages import is_within_2gb
from tritonir.runtime.arguments import TensorArgument
from tritonir.runtime.hip_driver import StandaloneDriver
from tritonir.runtime.hip_library import HipLibrary


def activate():
    triton.runtime.driver.set_active(StandaloneDriver(HipLibrary()))
    HIPBackend.is_within_2gb = staticmethod(is_within_2gb)  # 3.6's imports torch


@dataclass(frozen=True)
class Tensor(TensorArgument):
    """It says where it lies in its storage, as torch's do."""

    start: int

    def storage_offset(self):
        return self.start

    def element_size(self):
        return self.dtype.itemsize

    def untyped_storage(self):
        first = self.data_ptr() - self.start * self.element_size()
        return SimpleNamespace(nbytes=self.ptr_range, size=self.ptr_range, data_ptr=lambda: first)


def to_device(values, start=0, storage_bytes=None):
    """Gives a kernel argument that points to element `start`, and the device's own array.

    A larger `storage_bytes` costs only the pages that are touched.
    """
    size = storage_bytes or values.nbytes
    address = device.allocate(size)
    contents = device.live[address].view(values.dtype)
    contents[: len(values)] = values
    return Tensor(values.dtype, address + start * values.itemsize, size, start), contents


def zeros(count):
    return to_device(np.zeros(count, np.float32))
