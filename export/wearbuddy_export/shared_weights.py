"""One file of weights for several ONNX graphs, such as a tower's sizes."""

import hashlib
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper

from wearbuddy_models.arrays import Array

_ALIGNMENT = 4096  # so that ONNX Runtime can map a tensor


class SharedWeights:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._file = path.open("wb")
        self._offsets: dict[str, int] = {}

    def close(self) -> None:
        self._file.close()

    def tensor(self, name: str, array: Array) -> TensorProto:
        """A constant whose data is in the file, once. Its name has the data's hash, so a graph's hash covers it."""
        data = np.ascontiguousarray(array).tobytes()
        digest = hashlib.sha256(data).hexdigest()[:16]
        if digest not in self._offsets:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            self._offsets[digest] = self._file.tell()
            self._file.write(data)
        tensor = TensorProto(
            name=f"{name}_{digest}",
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in (("location", self._name), ("offset", self._offsets[digest]), ("length", len(data))):
            tensor.external_data.add(key=key, value=str(value))
        return tensor
