"""Which forms of its models a bundle holds. A machine needs only some, and each is hundreds of megabytes."""

from dataclasses import dataclass, replace
from typing import get_args

from wearbuddy_models.manifest import Manifest, Quantisation


@dataclass(frozen=True)
class Contents:
    """`fp32` graphs are what a GPU runs or builds its engines from. The CPU's int8 graphs are always there."""

    fp32: bool = True
    quantisations: frozenset[Quantisation] = frozenset(get_args(Quantisation))
    preferred_model: str | None = None
    preferred_quantisation: Quantisation = "Q4_K_M"
    sentence_model: str | None = None

    def lacking_from(self, manifest: Manifest) -> list[str]:
        """What such a bundle lacks, without which it cannot run as asked. It can run without its optional models."""
        lacking = [f"{kind} weights" for kind in sorted(self.quantisations - manifest.language.weights.keys())]
        if self.fp32 and "fp32" not in manifest.language.tower:
            lacking.append("fp32 graphs")
        return lacking

    def has_preferred_in(self, manifest: Manifest) -> bool:
        """Whether such a bundle has the preferred model as it is wanted, if one is."""
        held = manifest.preferred
        if not self.preferred_model:
            return True
        if held is None:
            return False
        return held.source.is_named(self.preferred_model) and held.quantisation == self.preferred_quantisation

    def has_sentence_in(self, manifest: Manifest) -> bool:
        """Whether such a bundle has the sentence encoder that is wanted, if one is."""
        if not self.sentence_model:
            return True
        return manifest.sentence is not None and manifest.sentence.source.is_named(self.sentence_model)

    def with_those_of(self, manifest: Manifest) -> "Contents":
        """These contents and a bundle's together, so that making it anew takes nothing away."""
        both = replace(
            self,
            fp32=self.fp32 or "fp32" in manifest.language.tower,
            quantisations=self.quantisations.union(manifest.language.weights),
            sentence_model=self.sentence_model or (manifest.sentence.source.name if manifest.sentence else None),
        )
        held = manifest.preferred
        if self.preferred_model or not held or not held.quantisation:
            return both
        return replace(both, preferred_model=held.source.name, preferred_quantisation=held.quantisation)
