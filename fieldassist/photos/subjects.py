"""What a photo may show."""

from dataclasses import dataclass

HEALTHY = "healthy"


@dataclass(frozen=True, slots=True, order=True)
class Subject:
    """With no problem, some plant of the crop. With no crop either, something that is no plant."""

    crop: str = ""
    problem: str = ""  # its name in the graph, or HEALTHY

    def __str__(self) -> str:
        return (
            f"healthy {self.crop}" if self.problem == HEALTHY else " on ".join(filter(None, [self.problem, self.crop]))
        )


@dataclass(frozen=True, slots=True)
class Captioned:
    """A row of the snapshot's photo index. The text tower's vectors of its captions stand in for photos."""

    crop: str
    problem: str
    captions: tuple[str, ...]
