"""Names in any script link, and facts that the decoder cannot write are quoted."""

import pytest

TABLE = """crop,subject,relation,object,source
,水稻,is a,crop,test
,धान,is a,crop,test
,小麦,is a,crop,test
水稻,稻瘟病,symptom,叶片上有梭形病斑。,test
水稻,稻瘟病,managed by,不要偏施氮肥。,test
धान,झोंका रोग,managed by,खेत में पानी बनाए रखें।,test
"""


@pytest.fixture(scope="module")
def farm(assistant_on, tmp_path_factory):
    table = tmp_path_factory.mktemp("scripts") / "facts.csv"
    table.write_text(TABLE, encoding="utf-8")
    return assistant_on([table])


@pytest.mark.parametrize(
    ("question", "crop", "fact"),
    [("水稻稻瘟病怎么防治？", "水稻", "不要偏施氮肥。"), ("धान में झोंका रोग का इलाज", "धान", "खेत में पानी बनाए रखें।")],
)
def test_facts_are_linked_and_quoted(farm, question, crop, fact):
    answer = farm.ask(question)
    assert (answer.status, answer.crop) == ("answered", crop)
    assert fact in [sentence.text for sentence in answer.sentences if sentence.kind == "quoted"]


def test_another_crop_does_not_answer(farm):
    answer = farm.ask("小麦稻瘟病怎么防治？")
    assert (answer.status, answer.facts) == ("unknown", [])
