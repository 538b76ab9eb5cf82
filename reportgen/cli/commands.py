"""The command line. Commands import what they need, so that `--help` answers at once."""

import atexit
import gc
import json
import os
import re
import shlex
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import reportgen
from reportgen.cli.downloads import DownloadLines
from reportgen.cli.streams import forgiving
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted, visible
from reportgen.errors import InputError, Question
from reportgen.stores.session import one_session

GATE_FAILED = 1
BAD_INPUT = 2
OUR_FAULT = 3

EXAMPLES = """\b
Examples:
  reportgen compare old.csv new.csv     a report, with no config
  reportgen init runs/*.csv             write reportgen.yaml for these files
  reportgen check reportgen.yaml        see how each file is understood
  reportgen build reportgen.yaml -o out

\b
Exit status: 0 done; 1 a gate failed or was not judged, a run is missing, or --verify found differences;
2 bad config, input or output place; 3 a fault in reportgen."""

app = typer.Typer(
    help="Turn prediction files into a model comparison that people can trust and send on.",
    epilog=EXAMPLES,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _as_path(given: str | Path) -> Path:
    from reportgen.stores.places import as_path

    return as_path(given)


Config = Annotated[Path, typer.Argument(parser=_as_path, metavar="CONFIG", help="A YAML config.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", parser=_as_path, metavar="DIR", help="The folder to write to.")
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in runs.new.threshold=0.4.")
]
AsOf = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Date the build, for backfills.")
]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME", help="Also write email, static, pdf or slack; may be repeated."),
]
Truth = Annotated[str | None, typer.Option(metavar="FILE", help="A file that holds the truth.")]
ScoreClass = Annotated[str | None, typer.Option(metavar="CLASS", help="The class that a high score points to.")]
TaskName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="classification, multilabel, regression, ranking, scores, text, forecast or spans."
    ),
]
DEFAULT_CONFIG = Path("reportgen.yaml")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {reportgen.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def build(
    config: Config = DEFAULT_CONFIG,
    output: Output = None,
    settings: Settings = None,
    as_of: AsOf = None,
    no_history: Annotated[bool, typer.Option("--no-history", help="Add nothing to the history.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Make this build the standard for later gates.")] = False,
    accept_runs: Annotated[
        list[str] | None, typer.Option("--accept-run", metavar="NAME", help="The same for one run; may be repeated.")
    ] = None,
    engine: Annotated[str | None, typer.Option(metavar="NAME", help="local or spark.")] = None,
    verify: Annotated[
        Path | None,
        typer.Option(parser=_as_path, metavar="RESULTS", help="Write nothing; say what differs from a results.json."),
    ] = None,
    outputs: With = None,
) -> None:
    """Build the report for a config."""
    overrides = [*(settings or []), *([f"engine={engine}"] if engine else [])]
    if verify:
        _verify(config, overrides, verify, as_of)
    else:
        options = {"history": not no_history, "accept": accept, "accept_runs": accept_runs or []}
        _build(config, output, outputs, settings=overrides, as_of=as_of and as_of.date(), **options)


@app.command()
def compare(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Prediction files or logs, a run each; or a table of runs.")
    ],
    output: Output = None,
    truth: Truth = None,
    positive: Annotated[
        list[str] | None, typer.Option(metavar="CLASS", help="A positive class; may be repeated.")
    ] = None,
    score_class: ScoreClass = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="RUN", help="A run's name or file; by default the first.")
    ] = None,
    task: TaskName = None,
    settings: Settings = None,
    outputs: With = None,
) -> None:
    """Build a report from predictions, logs or a table of runs, with no config."""
    from reportgen.cli.starter.comparing import draft_to_compare, redraft_without_predictions
    from reportgen.cli.starter.questions import make_a_run_of_each
    from reportgen.cli.starter.writing import sentences_on_left_out

    if baseline in files:
        files = sorted(files, key=lambda file: file != baseline)
        baseline = None
    draft = draft_to_compare(
        files, settings or [], truth=truth, positive=positive, score_class=score_class, baseline=baseline, task=task
    )
    while True:
        for sentence in sentences_on_left_out(draft):
            print(visible(sentence), file=sys.stderr)
        draft.left_out.clear()
        try:
            return _build(draft.config, output, outputs, settings=settings or [])
        except InputError as error:
            question = error if isinstance(error, Question) and error.is_safe_to_guess else None
            names_task = "task" in draft.config or any(setting.startswith("task=") for setting in settings or [])
            if question and question.key == "task" and not names_task:
                draft.config["task"] = question.answers[0]
                print(
                    f"Going by what the files hold, they are compared under `task: {question.answers[0]}`.",
                    file=sys.stderr,
                )
                continue
            if redraft_without_predictions(draft, files):
                continue
            if not (question and question.each_a_run and make_a_run_of_each(draft, question)):
                raise _without_a_config(error, draft.config.get("task")) from error


def _without_a_config(error: InputError, task: str | None) -> InputError:
    """Say how to give the key that a message names."""
    message = str(error).removeprefix("config: ")
    if "`" in message and "REPORTGEN_BROWSER" not in message:
        key = "columns.score=correct" if task == "scores" else "columns.truth=label"
        if of_a_run := re.search(r"`(run_per_\w+): ([^`]+)`", message):
            key = shlex.quote(f"runs.0.{of_a_run[1]}={of_a_run[2]}")
        elif "its own `name`" in message:
            key = "runs.0.name=old"
        elif picked := re.search(r"`where: \{([^:`]+): ([^`]+)\}`", message):
            key = shlex.quote(f"where.{picked[1]}={picked[2]}")
        message += f"\nWithout a config, give a key as in --set {key}."
    return InputError(message)


@app.command()
def init(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE...]", help="Or an experiment's folder. By default, this one."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The config to write.")
    ] = DEFAULT_CONFIG,
    truth: Truth = None,
    score_class: ScoreClass = None,
    task: TaskName = None,
) -> None:
    """Write a commented config for prediction files."""
    from reportgen.cli.starter.drafting import write_starter
    from reportgen.cli.starter.writing import sentences_on_left_out

    draft, refusal = write_starter(files or [], output, truth=truth, score_class=score_class, task=task)
    for sentence in sentences_on_left_out(draft):
        print(visible(sentence), file=sys.stderr)
    for key, doubt in draft.doubts.items():
        print(visible(f"Check {key}: {doubt}"), file=sys.stderr)
    if refusal:
        raise InputError(
            f"{refusal}\nWrote {output}, which does not build yet. Edit it, and run: reportgen check {output}"
        )
    print(visible(f"Wrote {output}. Next: reportgen build {output}"))


@app.command()
def check(config: Config = DEFAULT_CONFIG, settings: Settings = None, as_of: AsOf = None) -> None:
    """Read everything, say how each file was understood, and write nothing."""
    from reportgen.outputs import contents, sending, terminal

    result = reportgen.evaluate(config, settings=settings or [], as_of=as_of and as_of.date())
    sending.check_browser(sending.wanted(result.config))
    if result.appearance.templates:
        contents(result, Path())  # for the faults in the user's templates
    terminal.show_reading(result)


@app.command()
def render(
    results: Annotated[Path, typer.Argument(parser=_as_path, metavar="RESULTS", help="A results.json.")],
    output: Output = None,
    test_set: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this test set, by default into a folder of its name.")
    ] = None,
    outputs: With = None,
) -> None:
    """Redraw the outputs from a results.json alone."""
    from reportgen.outputs import terminal

    result = reportgen.load(results)
    folder = output or (results if results.is_dir() else results.parent)
    if test_set is not None:
        if test_set not in (names := [report.name for report in result.test_sets]):
            fix = did_you_mean(test_set, names) if names else "It has only one, so leave out --test-set."
            raise InputError(f"{results}: there is no test set {quoted(test_set)}.\n{fix}")
        result = result.of_set(test_set)
        folder = output or folder / re.sub(r"[^\w-]", "_", test_set)
    reportgen.write(result, folder, outputs=_names(outputs))
    terminal.show(result, folder)


@app.command()
def history(
    target: Annotated[
        Path, typer.Argument(parser=_as_path, metavar="CONFIG_OR_FOLDER", help="A config, or its history folder.")
    ] = DEFAULT_CONFIG,
    settings: Settings = None,
) -> None:
    """List the recorded builds, and write an index page that links their reports."""
    from reportgen.api.histories import index_history
    from reportgen.outputs import terminal
    from reportgen.site.outcomes import outcome
    from reportgen.stores.places import tidied

    past, index = index_history(target, settings or [])
    terminal.show_findings(past.unread.values())
    for entry in past.builds:
        words, tone = outcome(entry)
        terminal.say(f"{entry.day}  {entry.build_id}  {words.upper() if tone == 'worse' else words}  {entry.headline}")
    terminal.say(f"Wrote {tidied(index)}")


@app.command()
def site(
    targets: Annotated[
        list[Path],
        typer.Argument(parser=_as_path, metavar="CONFIG...", help="Each project's config, or its history folder."),
    ],
    output: Output = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The home page's title.")] = "Our projects",
    settings: Settings = None,
    as_of: AsOf = None,
) -> None:
    """Write a static site of projects' histories and kept reports."""
    from reportgen.api.histories import publish_site
    from reportgen.outputs import terminal
    from reportgen.stores.places import tidied

    folder = output or Path("site")
    published = publish_site(targets, folder, title, settings or [], as_of and as_of.date())
    terminal.show_findings(published.unread)
    for card in published.cards:
        terminal.say(
            f"{card.title}: {card.state_on(published.day).words}"
            + (f", last built {card.last_day}" if card.last_day else "")
        )
    terminal.say(f"Wrote {tidied(folder / 'index.html')}")


@app.command()
def metrics(task: TaskName = None) -> None:
    """List every built-in metric, with its meaning."""
    from reportgen import tasks
    from reportgen.tasks.metric_list import metrics_of

    if task and not tasks.knows(task):
        raise InputError(f"There is no task {quoted(task)}.\n{did_you_mean(task, tasks.names())}")
    for name in [task] if task else tasks.names():
        print(f"{name.capitalize()}\n")
        for metric in metrics_of(name):
            print(f"  {metric.name:<25} {metric.meaning.replace('{positive}', 'the positive class')}")
        print()
    print("A number in a name can be changed. Name a metric under `metrics` in the config to add it.")


class SchemaName(StrEnum):
    CONFIG = "config"
    RESULTS = "results"


@app.command()
def schema(name: Annotated[SchemaName, typer.Argument(help="config or results.")]) -> None:
    """Print a JSON Schema, for editors and programs."""
    from reportgen import tasks
    from reportgen.api.result import Result
    from reportgen.config.schema import config_schema

    print(json.dumps(config_schema(tasks) if name == "config" else Result.model_json_schema(), indent=2))


def _build(config: Path | dict[str, Any], output: Path | None, outputs: list[str] | None, **options: Any) -> None:
    from reportgen.outputs.page import assets

    assets.prepare()  # on another core, while the rest is imported
    from reportgen.api import building as builds
    from reportgen.outputs import terminal

    fault = None
    try:
        with terminal.progress_bar() as progress:
            result, folder = builds.build(config, output, outputs=_names(outputs), progress=progress, **options)
    except builds.PartlyWritten as error:
        result, folder = error.built
        fault = str(error)
    terminal.show(result, folder)
    if fault:
        print(visible(fault), file=sys.stderr)
    if not result.passed:
        raise typer.Exit(GATE_FAILED)
    if fault:
        raise typer.Exit(BAD_INPUT)


def _names(outputs: list[str] | None) -> list[str]:
    return [name.strip() for option in outputs or () for name in option.split(",")]


def _verify(config: Path, settings: list[str], results: Path, as_of: datetime | None) -> None:
    from reportgen.api.evaluating import evaluate_like
    from reportgen.judge.verify import verify
    from reportgen.outputs import terminal

    stored = reportgen.load(results)
    found = verify(stored, evaluate_like(stored, config, settings, as_of.date() if as_of else stored.as_of))
    terminal.show_differences(found)
    if found.inputs or found.numbers:
        raise typer.Exit(GATE_FAILED)


def main() -> None:
    # Imports make many objects and few cycles. Walking them less often saves 7% of a million-row build.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Our matrices are small, and idle threads of OpenBLAS spin on the cores that the runs need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout = forgiving(sys.stdout)
    sys.stderr = forgiving(sys.stderr)
    try:
        with one_session(DownloadLines()):
            app(prog_name="reportgen")
    except InputError as error:
        print(visible(str(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Polars is not an Exception
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        print(visible(f"reportgen failed through a fault of its own: {type(error).__name__}: {error}"), file=sys.stderr)
        print("Run it again with REPORTGEN_DEBUG=1 for details, and please report them.", file=sys.stderr)
        sys.exit(OUR_FAULT)
