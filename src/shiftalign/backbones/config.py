"""A description of a backbone that is the same for every family."""

import json
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class StackConfig:
    """An encoder or a decoder. Optional parts, such as a final norm, show in the weights."""

    n_layers: int
    n_heads: int
    head_width: int
    activation: str
    eps: float
    pre_norm: bool = False
    rms_norm: bool = False
    embedding_scale: float = 1.0
    table: str = "source"
    """Whose embedding table it reads."""


@dataclass(frozen=True)
class SpecialTokens:
    """The ids that go around a pair's pieces."""

    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)
    decoder_start: list[int] = field(default_factory=list)

    def __add__(self, other: "SpecialTokens") -> "SpecialTokens":
        return SpecialTokens(
            self.before + other.before,
            self.after + other.after,
            self.decoder_start + other.decoder_start,
        )


ANY_LANGUAGE = "*"


@dataclass(frozen=True)
class Languages:
    """A direction's special tokens are its source's, plus its target's, plus its task's."""

    sources: dict[str, SpecialTokens]
    targets: dict[str, SpecialTokens] = field(default_factory=dict)
    tasks: dict[str, SpecialTokens] = field(default_factory=dict)
    """By 'SOURCE TARGET'. If there are any, the model has no other directions."""


@dataclass(frozen=True)
class GenerationConfig:
    """How a translation model picks its next piece, and what its makers ask of a search."""

    table: str
    """The one that turns a state into logits, once it is multiplied by `scale`."""
    scale: float
    end_ids: list[int]
    banned_ids: list[int]
    renormalize: bool
    """Whether the banned pieces' probability is shared among the rest."""
    forced_end: bool
    beam: int
    length_penalty: float
    early_stopping: bool | str
    ignored: list[str]
    """Settings of its generation config that are not honoured."""


@dataclass(frozen=True)
class BackboneConfig:
    """What a converted folder's spec.json holds."""

    encoder: StackConfig
    decoder: StackConfig | None
    languages: Languages
    max_pieces: int
    unknown_id: int
    control_ids: list[int]
    """Ids that users' text must never turn into."""
    fingerprint: str
    """Of some of the weights, so that a measured model is known under any name."""
    digest: str
    """Of all the weights."""
    vocabulary_digest: str
    half_type: str = "float16"
    glue_punctuation: bool = False
    """Whether to drop a bare word marker before punctuation, which the model never saw there."""
    generation: GenerationConfig | None = None

    def to_json(self) -> str:
        fields = asdict(self)
        fields["writing"] = fields.pop("generation")
        return json.dumps(fields)

    @classmethod
    def from_json(cls, text: str) -> "BackboneConfig":
        fields = json.loads(text)
        fields["encoder"] = StackConfig(**fields["encoder"])
        fields["decoder"] = StackConfig(**fields["decoder"]) if fields["decoder"] else None
        generation = fields.pop("writing")
        fields["generation"] = GenerationConfig(**generation) if generation else None
        fields["languages"] = Languages(
            **{
                kind: {code: SpecialTokens(**tokens) for code, tokens in by_code.items()}
                for kind, by_code in fields["languages"].items()
            }
        )
        return cls(**fields)
