"""What a photo may show."""

from dataclasses import dataclass

HEALTHY = "healthy"


@dataclass(frozen=True, slots=True, order=True)
class Subject:
    """With no problem, some plant of a crop that the graph knows only by name."""

    crop: str = ""
    problem: str = ""  # its name in the graph, or HEALTHY

    def __str__(self) -> str:
        return (
            f"healthy {self.crop}" if self.problem == HEALTHY else " on ".join(filter(None, [self.problem, self.crop]))
        )


NO_PLANT, ANY_PLANT = Subject(), Subject("", "plant")


@dataclass(frozen=True, slots=True)
class Captioned:
    """A row of the snapshot's photo index. The text tower's vectors of its captions stand in for photos."""

    crop: str
    problem: str
    captions: tuple[str, ...]

    @property
    def subject(self) -> Subject:
        return Subject(self.crop, self.problem)
