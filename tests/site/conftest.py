from datetime import date

import pytest

import reportgen
from tests.support import binary, saved

DATED = "reports/${date}"  # noqa: RUF027


@pytest.fixture
def night(tmp_path):
    """Builds a project's night of March 2026, in which the run b has that skill, and gives the project's config."""

    def built(day, skill=2.0, title="Fraud", accept=False, frames=None, **keys):
        folder = tmp_path / str(sum(map(ord, title)))
        folder.mkdir(exist_ok=True)
        keys = {"title": title, "history": "history", "output": DATED, "baseline": "a"} | keys
        keys.setdefault("gates", [{"metric": "f1", "min": 0.6}])
        config = saved(folder, *(frames or binary(skills=[1.5, skill])), **keys)
        reportgen.build(config, as_of=date(2026, 3, day), accept=accept)
        return config

    return built
