"""An empty workbook with the right headers, for the agronomist to fill in."""

from pathlib import Path

from fieldassist.errors import FieldassistError
from fieldassist.knowledge.schema import RELATIONS
from kg_snapshot.entities import ALIAS, DISTINCT
from kg_snapshot.layouts import LABELS, NAMES, TRIPLES, WIDE

_ROWS = 5000  # that offer the lists of choices
_SHEETS = {
    "Problems": ("crop", "problem", *WIDE.optional, "source"),
    "Facts": ("crop", "subject", "relation", "object", *TRIPLES.optional[1:], "source"),
    "Labels": (*LABELS.required[:-1], *LABELS.optional, "source"),
    "Register names": NAMES.columns,
}
_CHOICES = {"reviewed": ["yes", "no"], "action": ["add", "remove"], "status": ["authorised", "withdrawn"]}
# For each column: what it holds, and an example.
_HELP = {
    "Problems": {
        "crop": ("Required. One row holds for one crop.", "okra"),
        "problem": ("Required. A pest, disease or disorder.", "yellow vein mosaic"),
        "aliases": ("Other names, parted by semicolons.", "YVMV; vein clearing"),
        "kind": ("Groups that it belongs to, parted by semicolons.", "viral disease"),
        "cause": ("The organism's Latin name.", "Begomovirus abelmoschusflavi"),
        "symptoms": ("One sign a sentence or a line, the most telling first.", "Veins turn yellow. Pods stay small."),
        "conditions": ("What favours it.", "Hot, dry weather with many whiteflies."),
        "scouting": ("Where and when to look.", "Check the youngest leaves every week."),
        "management": ("What to do now. The cell is shown whole. For more, add rows.", "Pull out sick plants."),
        "prevention": ("What to do before the next crop.", "Sow a tolerant variety."),
        "pesticides": ("When a spray helps. Rates and intervals go on the Labels sheet.", ""),
        "caution": ("Shown with all of this row's advice.", "Bag the plants, so that whiteflies do not scatter."),
        "reviewed": ("yes, if an agronomist has checked the whole row.", "yes"),
        "source": ("Required. Technicians see it as the citation.", "Station notes 2026"),
    },
    "Facts": {
        "crop": ("The one crop that the fact holds for. Blank: any.", "okra"),
        "subject": ("Required. A problem, crop, variety or active.", "yellow vein mosaic"),
        "relation": ("Required. One from the list, or one of your own.", "spread by"),
        "object": ("Required. A name, a sentence, or a number with its unit.", "whitefly"),
        "text": ("The sentence to show, where the object is a name or a number.", ""),
        "part": ("For a symptom: where on the plant.", "leaf"),
        "action": ("remove takes away a fact of the starter knowledge. The object * means all of them.", "remove"),
        "replaces": ("The text or id of the starter fact that this row corrects.", ""),
    },
    "Labels": {
        "product": ("Required. As on the label.", "Examplex 50 WP"),
        "crop": ("Required. With the status withdrawn, * as crop and target withdraws the whole product.", "okra"),
        "target": ("Required. Known problems, parted by semicolons.", "whitefly; aphids"),
        "country": ("Required. As in the laptops' settings.", "India"),
        "registration": ("Its number, which tells products of one name apart.", "EX-103"),
        "other names": ("That the same registration is sold under, parted by semicolons.", ""),
        "actives": ("Parted by semicolons, so that a ban finds them. A strength may follow.", "examplozeb 500 g/kg"),
        "resistance groups": ("With the scheme: FRAC, IRAC or HRAC.", "FRAC 3 + 11"),
        "rate": (
            "Of product, not of active. One figure or a range, with its unit. Blank: not stated.",
            "0.5-0.75 kg/ha",
        ),
        "water volume": ("With its unit. Blank: not stated.", "200-400 L/ha"),
        "application interval": ("The least time between two applications. Blank: not stated.", "10 days"),
        "pre-harvest interval": ("With its unit. Blank: not stated.", "7 days"),
        "re-entry interval": ("With its unit. Blank: not stated.", "24 hours"),
        "most applications": ("In a season. Blank: not stated.", "3"),
        "growth stages": ("In the register's own words.", "BBCH 21-69"),
        "conditions": ("In the register's own words. Always shown with the rate.", "Only under cover."),
        "buffer zones": ("In the register's own words. Always shown with the rate.", "20 m from water"),
        "status": ("authorised or withdrawn. Blank: authorised.", "withdrawn"),
        "last day of use": ("After this day the use is not offered.", "2026-12-31"),
        "register date": ("When the register was published. An old one shows its age.", "2026-02-01"),
    },
    "Register names": {
        "register name": ("A register's own name for a crop or a target.", "Cucurbits"),
        "crop": ("For a crop's name: our crops, or none. For a target's: the crops it holds for.", "cucumber; squash"),
        "problem": ("For a target's name: our problems, or none.", ""),
    },
}


def write_template(path: Path) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    if path.suffix.lower() != ".xlsx":
        raise FieldassistError("The template is a workbook: give a name that ends in .xlsx.")
    if path.exists():
        raise FieldassistError(f"{path} exists already, and was left as it is.")
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        # As text, or the spreadsheet would make a date of 6-7.
        text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        bold = workbook.add_format({"bold": True, "bottom": 1})
        relations = [ALIAS, *RELATIONS, DISTINCT]
        for name, columns in _SHEETS.items():
            sheet = workbook.add_worksheet(name)
            sheet.set_column(0, len(columns) - 1, 28, text)
            sheet.write_row(0, 0, columns, bold)
            sheet.freeze_panes(1, 0)
            for index, column in enumerate(columns):
                rule: dict[str, object] = {"validate": "any", "input_message": _HELP[name].get(column, [""])[0]}
                if column in _CHOICES:
                    rule |= {"validate": "list", "source": _CHOICES[column]}
                elif column == "relation":
                    rule |= {
                        "validate": "list",
                        "source": f"='# Help'!$F$2:$F${len(relations) + 1}",
                        "show_error": False,
                    }
                if rule["input_message"] or "source" in rule:
                    sheet.data_validation(1, index, _ROWS, index, rule)
        guide = workbook.add_worksheet("# Help")
        for index, width in enumerate((12, 22, 70, 45, 4, 18)):
            guide.set_column(index, index, width, text)
        guide.write_row(0, 0, ("sheet", "column", "what it holds", "example", "", "relations"), bold)
        notes = [(name, column, *note) for name, columns in _HELP.items() for column, note in columns.items()]
        for line, note in enumerate(notes, start=1):
            guide.write_row(line, 0, note)
        guide.write_column(1, 5, relations)
