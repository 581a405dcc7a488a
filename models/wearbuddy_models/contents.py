"""Which forms of its models a bundle holds. A machine needs only some, and each is hundreds of megabytes."""

from dataclasses import dataclass, replace

from wearbuddy_models.manifest import Manifest, OptionalRole, Quantisation


@dataclass(frozen=True)
class Contents:
    """`fp32` graphs are what a GPU runs or builds its engines from. The CPU's int8 graphs are always there."""

    fp32: bool = True
    quantisations: frozenset[Quantisation] = frozenset({"F16", "Q8_0", "Q4_K_M"})
    preferred_model: str | None = None
    preferred_quantisation: Quantisation = "Q4_K_M"
    sentence_model: str | None = None
    reading_model: str | None = None
    finding_model: str | None = None

    @property
    def optional_models(self) -> dict[OptionalRole, str]:
        wanted: dict[OptionalRole, str | None] = {
            "sentence": self.sentence_model,
            "reading": self.reading_model,
            "finding": self.finding_model,
        }
        return {role: model for role, model in wanted.items() if model}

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

    def left_out_of(self, manifest: Manifest) -> dict[OptionalRole, str]:
        """The optional models that are wanted, and that such a bundle does not have."""
        held = {role: manifest.source_of(role) for role in self.optional_models}
        wanted = self.optional_models
        return {role: wanted[role] for role, source in held.items() if not (source and source.is_named(wanted[role]))}

    def with_those_of(self, manifest: Manifest) -> "Contents":
        """These contents and a bundle's together, so that making it anew takes nothing away."""
        both = replace(
            self,
            fp32=self.fp32 or "fp32" in manifest.language.tower,
            quantisations=self.quantisations.union(manifest.language.weights),
            sentence_model=self.sentence_model or (manifest.sentence.source.name if manifest.sentence else None),
            reading_model=self.reading_model or (manifest.reading.source.name if manifest.reading else None),
            finding_model=self.finding_model or (manifest.finding.source.name if manifest.finding else None),
        )
        held = manifest.preferred
        if self.preferred_model or not held or not held.quantisation:
            return both
        return replace(both, preferred_model=held.source.name, preferred_quantisation=held.quantisation)
