"""A description of a backbone that is the same for every family."""

import json
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Stack:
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
class Frame:
    """The ids that go around a pair's pieces."""

    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)
    decoder_start: list[int] = field(default_factory=list)

    def __add__(self, other: "Frame") -> "Frame":
        return Frame(
            self.before + other.before,
            self.after + other.after,
            self.decoder_start + other.decoder_start,
        )


ANY_LANGUAGE = "*"


@dataclass(frozen=True)
class Languages:
    """A direction's frame is that of its source, plus that of its target, plus its task's."""

    sources: dict[str, Frame]
    targets: dict[str, Frame] = field(default_factory=dict)
    tasks: dict[str, Frame] = field(default_factory=dict)
    """By 'SOURCE TARGET'. If there are any, the model has no other directions."""


@dataclass(frozen=True)
class Reading:
    """Which of an encoder's layers' cosines are averaged, and how they become log scores."""

    layers: tuple[int, ...]
    sharpness: float = 25.0
    centred: bool = True
    """Subtract each sentence's mean state. In most encoders all cosines are high without this."""


@dataclass(frozen=True)
class Writing:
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
class Spec:
    encoder: Stack
    decoder: Stack | None
    languages: Languages
    max_pieces: int
    unknown_id: int
    control_ids: list[int]
    """Ids that users' text must never turn into."""
    fingerprint: str
    """Of the weights, so that a measured model is known under any name."""
    half_type: str = "float16"
    glue_punctuation: bool = False
    """Whether to drop a bare word marker before punctuation, which the model never saw there."""
    writing: Writing | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Spec":
        fields = json.loads(text)
        fields["encoder"] = Stack(**fields["encoder"])
        fields["decoder"] = fields["decoder"] and Stack(**fields["decoder"])
        fields["writing"] = fields["writing"] and Writing(**fields["writing"])
        fields["languages"] = Languages(
            **{
                kind: {code: Frame(**frame) for code, frame in frames.items()}
                for kind, frames in fields["languages"].items()
            }
        )
        return cls(**fields)
