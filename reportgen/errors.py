"""The errors that a user can put right. Each says what happened, where, and what to do."""

from collections.abc import Mapping, Sequence

Answer = str | Sequence[str] | Mapping[str, str]


class InputError(Exception):
    """A bad config, input file or output place."""

    run: str | None = None
    """The run at fault, where several may read one file."""


class Unreachable(Exception):
    """A store or a database failed to answer.

    It is no InputError, so that nothing on the way takes it for an absent or a damaged file. It becomes one only when it
    leaves the outermost `stores.one_session`.
    """


class Question(InputError):
    """The files can be read in more than one way, and the config key `key` settles which.

    `answers` are the values that would fit, likeliest first; `reportgen init` offers them in the config. With
    `each_a_run`, they are columns that could all be compared; or the values of `model_column`, which `run_per_value` takes.
    With `is_safe_to_guess`, `reportgen compare` does not ask either.
    """

    def __init__(
        self,
        message: str,
        key: str = "",
        answers: Sequence[Answer] = (),
        each_a_run: bool = False,
        model_column: str | None = None,
        is_safe_to_guess: bool = False,
    ) -> None:
        super().__init__(message)
        self.key = key
        self.answers = list(answers)
        self.each_a_run = each_a_run
        self.model_column = model_column
        self.is_safe_to_guess = is_safe_to_guess


def how_to_install(extra: str) -> str:
    """Say how to add an extra. The bare name `reportgen` on PyPI is another project's, so it is never offered."""
    from_a_clone = f'`pip install ".[{extra}]"` in a clone of reportgen'
    from_git = f'`pip install "reportgen[{extra}] @ git+URL"` with the URL of its repository'
    return f"Run {from_a_clone}, or {from_git}."
