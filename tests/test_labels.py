"""Rules 2 and 5, on a snapshot with a fictional register."""

import pytest

from fieldassist import Conversation
from kg_snapshot.sources import STARTER

LABELS = """\
product,registration,actives,crop,target,country,rate,pre-harvest interval,re-entry interval,conditions,source
Blitex,F-1,fictazole,potato,late blight,Freedonia,1.5 l/ha,7 days,,Only under cover,Example register
Blitex,F-1,fictazole,tomato,late blight,Freedonia,2.25 l/ha,3 days,,,Example register
Blitex,S-9,fictazole,potato,late blight,Sylvania,4 l/ha,1 day,,,Example register
Aphex,F-2,inventhrin,potato,aphids,Freedonia,0.3 kg/ha,14 days,24 hours,,Example register
"""
FACTS = """crop,subject,relation,object,source,reviewed
potato,late blight,prevented by,Keep Blitex in store before the rains.,Farm notes,yes
potato,late blight,managed by,Switch to fictazole if it keeps spreading.,Farm notes,no
"""


@pytest.fixture(scope="module")
def register(assistant_on, tmp_path_factory):
    folder = tmp_path_factory.mktemp("register")
    (folder / "labels.csv").write_text(LABELS)
    (folder / "facts.csv").write_text(FACTS)
    crops = [STARTER / "crops" / f"{crop}.tsv" for crop in ("potato", "tomato")]
    return assistant_on([STARTER / "groups.tsv", *crops, folder])


@pytest.fixture
def ask(register):
    def ask(question, settings='country = "Freedonia"', **options):
        register.home.settings_file.write_text(settings)
        return register.ask(question, facts_only=True, **options)

    return ask


def test_a_row_is_printed_for_its_own_crop_target_and_country(ask):
    answer = ask("What is the dose of Blitex for late blight in potato?")
    assert answer.status == "answered"
    assert "Rate: 1.5 l/ha. Pre-harvest interval: 7 days. Re-entry interval: not stated." in answer.answer
    assert "Only under cover" in answer.answer
    assert not any(other in answer.answer for other in ("2.25", "4 l/ha", "0.3 kg"))


@pytest.mark.parametrize(
    ("question", "settings"),
    [
        ("What is the dose of Blitex for aphids in potato?", 'country = "Freedonia"'),
        ("What is the dose of Aphex for aphids in tomato?", 'country = "Freedonia"'),
        ("What is the dose of Blitex for late blight in potato?", 'country = "Ruritania"'),
        ("What is the dose of Blitex for late blight in potato?", ""),
    ],
)
def test_with_no_row_it_says_so(ask, question, settings):
    answer = ask(question, settings)
    assert answer.status == "unknown"
    assert "no label row" in answer.answer.lower()
    assert "/ha" not in answer.answer


def test_products_match_exactly_or_are_confirmed(ask):
    conversation = Conversation()
    asked = ask("What is the dose of Blitax for late blight in potato?", conversation=conversation)
    assert (asked.status, asked.options) == ("clarify", ["Blitex"])
    assert "/ha" not in asked.answer
    assert "1.5 l/ha" in ask("yes", conversation=conversation).answer


def test_non_chemical_steps_come_before_label_rows(ask):
    text = ask("How do I control late blight in potato?").answer
    assert text.index("Do now") < text.index("Prevent") < text.index("Rate: 1.5 l/ha")


def test_a_ban_covers_rows_and_every_fact_that_names_the_active_or_its_product(ask):
    banned = 'country = "Freedonia"\nbanned_actives = ["Fictazole"]'
    assert "fictazole" in ask("How do I control late blight in potato?").answer
    answer = ask("How do I control late blight in potato?", banned)
    assert answer.status == "answered"
    assert not any(name in str(answer.to_json(explain=True)).lower() for name in ("fictazole", "blitex"))
    assert "banned" in ask("Can I use Blitex on potato?", banned).answer


def test_review_status_is_per_fact(ask):
    answer = ask("How do I prevent late blight in potato?")
    unreviewed = [str(number) for number, fact in enumerate(answer.facts, 1) if not fact.reviewed]
    assert 0 < len(unreviewed) < len(answer.facts)
    assert f"no agronomist has checked [{', '.join(unreviewed)}]" in answer.answer
