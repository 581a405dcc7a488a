"""A folder of exported models with its manifest: all that a device needs to work offline."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import FORMAT, EncoderPrecision, FileRecord, GraphName, LanguageManifest, Manifest

MANIFEST = "manifest.json"
_REMEDY = "Copy the bundle again, or make it anew with `wearbuddy export --force`."


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def describe(path: Path) -> FileRecord:
    return FileRecord(size=path.stat().st_size, sha256=sha256(path))


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        path = folder / MANIFEST
        try:
            record = json.loads(path.read_bytes())
            if isinstance(record, dict) and isinstance(record.get("format"), int) and record["format"] > FORMAT:
                raise ModelError(
                    f"{folder} has bundle format {record['format']}, newer than {FORMAT}. Upgrade wearbuddy."
                )
            return cls(folder, Manifest.model_validate(record))
        except OSError as error:
            raise ModelError(
                f"{folder} is not a bundle ({MANIFEST}: {error.strerror}). Make one with `wearbuddy export --out`."
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}. {_REMEDY}") from error
        except ValueError as error:
            raise ModelError(f"{path} is not JSON ({error}). {_REMEDY}") from error

    def path(self, name: str) -> Path:
        """A file about to be loaded. Only its size is checked, which catches a broken copy at no cost."""
        path = self.folder / name
        record = self.manifest.files.get(name)
        if record is None or not path.is_file():
            raise ModelError(f"{path} is missing. {_REMEDY}")
        if (size := path.stat().st_size) != record.size:
            raise ModelError(f"{path} has {size} bytes, not {record.size}. {_REMEDY}")
        return path

    def graph_file(self, graph: GraphName, precision: EncoderPrecision) -> str:
        files = self.manifest.graph_files(graph)
        if precision not in files:
            raise ModelError(
                f"{self.folder} has no {precision} graphs, since it was made for another machine. "
                "`wearbuddy export --out FOLDER` makes a bundle for any."
            )
        return files[precision]

    def answering_with(self, language: LanguageManifest) -> "Bundle":
        """This bundle as it is used: with one language model, the one that was chosen."""
        return Bundle(self.folder, self.manifest.model_copy(update={"language": language, "preferred": None}))

    def verify(self) -> None:
        for name, record in self.manifest.files.items():
            if sha256(self.path(name)) != record.sha256:
                raise ModelError(f"{self.folder / name} does not match its hash in the manifest. {_REMEDY}")
