from reportgen import Result
from reportgen.result.analyses import LearningCurve
from reportgen.result.rows import MetricInfo


def test_later_fields_are_stored_only_when_they_say_something():
    plain = {"name": "m", "label": "M", "meaning": "", "better": None, "per_class": False}
    for fields in (plain, plain | {"unit": ""}, plain | {"term": "M", "unit": "ms", "neutral": True}):
        assert MetricInfo(**fields).model_dump() == fields
    curve = LearningCurve(metric="loss", axis="step", steps=[], values=[], high=[None])
    assert curve.model_dump_json(include={"values", "low", "high"}) == '{"values":[],"high":[null]}'


def test_the_schema_of_what_is_written_names_every_field():
    described = Result.model_json_schema(mode="serialization")["$defs"]["MetricInfo"]
    assert list(described["properties"]) == list(MetricInfo.model_fields)
