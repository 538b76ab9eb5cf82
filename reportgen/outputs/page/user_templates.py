"""The user's own templates. They run in Jinja2's sandbox, and see plain data only."""

import traceback
from collections.abc import Callable
from functools import cache

from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.errors import InputError
from reportgen.outputs.page.environment import printable
from reportgen.result import Result, Verdict

Override = Callable[[str, Markup, Verdict], Markup]
"""Given a block's name, our HTML for it and the view's verdict: the HTML to use."""


def overrides(result: Result) -> Override:
    sandbox = ImmutableSandboxedEnvironment(autoescape=True, undefined=StrictUndefined, finalize=printable)
    plain = cache(lambda: result.model_dump(mode="json"))

    def apply(block: str, original: Markup, verdict: Verdict) -> Markup:
        if (source := result.appearance.templates.get(block)) is None:
            return original
        try:
            variables = {"result": plain(), "verdict": verdict.model_dump(), "positive": verdict.positive}
            return Markup(sandbox.from_string(source).render(variables, original=original))
        except Exception as error:  # whatever the template raises is the template's fault
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
            line = error.lineno if isinstance(error, TemplateSyntaxError) else next(reversed(lines), 1)
            raise InputError(
                f"{block}.html, line {line}: {error or type(error).__name__}.\n"
                "Correct the template. It can use `result`, `verdict`, `positive` and `original`."
            ) from error

    return apply
