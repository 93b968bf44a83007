"""A theme for indoors, and one for glare in which all text has a contrast of 7:1 or more."""

from textual.theme import Theme


def _variables(text: str, ground: str, faint: str, mark: str) -> dict[str, str]:
    """Textual would blend these from the main colours, and blends wash out in the sun."""
    return {
        "faint": faint,
        "text": text,
        "text-muted": faint,
        "text-disabled": faint,
        "foreground-muted": faint,
        "border": mark,
        "border-blurred": faint,
        "block-cursor-foreground": ground,
        "block-cursor-background": mark,
        "block-cursor-blurred-foreground": ground,
        "block-cursor-blurred-background": faint,
        "input-cursor-foreground": ground,
        "input-cursor-background": text,
        "footer-background": ground,
        "footer-key-foreground": mark,
        "footer-description-foreground": text,
        "link-color": mark,
        "link-style": "bold",
        "link-color-hover": ground,
        "link-background-hover": mark,
        "scrollbar": faint,
        "scrollbar-hover": mark,
        "scrollbar-active": mark,
        "scrollbar-background": ground,
        "scrollbar-background-hover": ground,
        "scrollbar-background-active": ground,
    }


SHADE = Theme(
    name="shade",
    primary="#87d787",
    accent="#87d7ff",
    warning="#ffd75f",
    error="#ff8787",
    success="#87d787",
    foreground="#eeeeee",
    background="#121212",
    surface="#121212",
    panel="#303030",
    variables=_variables("#eeeeee", "#121212", "#a8a8a8", "#87d7ff"),
)
SUNLIGHT = Theme(
    name="sunlight",
    primary="#005f00",
    accent="#000087",
    warning="#870000",
    error="#870000",
    success="#005f00",
    foreground="#000000",
    background="#ffffff",
    surface="#ffffff",
    panel="#ffffff",
    dark=False,
    variables=_variables("#000000", "#ffffff", "#303030", "#000087"),
)
