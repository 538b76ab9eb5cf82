"""What a site says of all its projects together: the home page, the feed, and each one's badge."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple
from urllib.parse import quote

from reportgen.common.wording import counted, shortened
from reportgen.history.folder import INDEX
from reportgen.outputs.page.environment import environment
from reportgen.site.outcomes import Outcome
from reportgen.site.project import Night, Project
from reportgen.site.project_page import render_page
from reportgen.site.runs import NewBest, Runs
from reportgen.site.trend import Trend, lay_out

_NIGHTS_IN_A_SMALL_TREND = 30
_MOST_NEWS = 50


class News(NamedTuple):
    id: str
    when: datetime
    title: str
    text: str
    link: str


@dataclass(frozen=True)
class Card:
    """What is kept of a project once its own page is written."""

    title: str
    link: str
    state: Outcome
    needs_attention: bool
    """Whatever the day is."""
    stopped_from: date | None
    last_day: date | None
    remark: str
    label: str
    figure: str
    run: str
    trend: Trend | None
    news: list[News]

    def is_stopped(self, day: date) -> bool:
        return self.stopped_from is not None and day >= self.stopped_from

    def state_on(self, day: date) -> Outcome:
        """A failure stays one, however long ago it was."""
        return Outcome("stopped", "unjudged") if self.is_stopped(day) and not self.state.is_failure else self.state


class Spell(NamedTuple):
    """Some days, over which the same projects need attention if none builds again."""

    since: date | None
    until: date | None
    troubled: list[str]


def card_of(project: Project, runs: Runs | None, folder_name: str) -> Card:
    link = f"{quote(folder_name)}/{INDEX}"
    if runs is None:
        return Card(project.title, link, project.state, True, None, None, _remark(project), "", "–", "", None, [])
    focus = project.focus
    latest = project.nights[-1]
    failures = [_failure(project, night, link) for night in project.nights if night.outcome.is_failure]
    bests = [_new_best(project, best, link) for best in runs.new_bests[-_MOST_NEWS:]]
    is_in_doubt = latest.figure is not None and focus.is_in_doubt(latest.build, latest.figure.run)
    return Card(
        title=project.title,
        link=link,
        state=project.state,
        needs_attention=project.needs_attention,
        stopped_from=project.stopped_from,
        last_day=latest.build.day,
        remark=_remark(project),
        label=focus.label
        if focus.metric.better in ("higher", None)
        else f"{focus.label} ({focus.metric.better_side} is better)",
        figure=focus.written(latest.figure.value if latest.figure else None) + (" (in doubt)" if is_in_doubt else ""),
        run=latest.figure.run if latest.figure else "",
        trend=lay_out(project, project.nights[-_NIGHTS_IN_A_SMALL_TREND:], focus.series, with_others=False),
        news=[*failures[-_MOST_NEWS:], *bests],
    )


def render_home(cards: Sequence[Card], title: str, today: date) -> bytes:
    def urgency(card: Card) -> tuple[bool, bool, str]:
        return not card.state.is_failure, not (card.needs_attention or card.is_stopped(today)), card.title.casefold()

    ordered = sorted(cards, key=urgency)
    return render_page("site/home.html", title=title, cards=ordered, spells=list(_spells(ordered)), today=today)


def render_feed(cards: Sequence[Card], title: str, today: date) -> bytes:
    news = sorted((item for card in cards for item in card.news), key=lambda item: item.when, reverse=True)
    last_day = max((card.last_day for card in cards if card.last_day), default=today)
    updated = news[0].when if news else datetime.combine(last_day, time(), UTC)
    feed = environment().get_template("site/feed.xml")
    return feed.render(title=title, id=_id_of(title), news=news[:_MOST_NEWS], updated=updated).encode()


def render_badge(card: Card, today: date) -> bytes:
    """An image cannot tell the day on which it is seen, so it gives that of the last build."""
    state = card.state_on(today)
    facts = [state.words, *([card.figure, str(card.last_day)] if card.last_day else [])]
    badge = environment().get_template("site/badge.svg")
    return badge.render(subject=shortened(card.title, 40), status=" · ".join(facts), tone=state.tone).encode()


def render_retired_badge() -> bytes:
    badge = environment().get_template("site/badge.svg")
    return badge.render(subject="This project", status="has moved or is no longer listed", tone="unjudged").encode()


def _remark(project: Project) -> str:
    if unread := len(project.history.unread):
        return f"{counted(unread, 'history file')} cannot be read"
    if project.misdated:
        return "A build is dated in the future"
    return f"{len(project.failing):,} builds in a row" if len(project.failing) > 1 else ""


def _spells(cards: Sequence[Card]) -> Iterator[Spell]:
    """The page is read on later days too, when more projects may have stopped."""
    turns = sorted({card.stopped_from for card in cards if card.stopped_from and not card.needs_attention})
    for since, until in zip([None, *turns], [*turns, None], strict=True):
        troubled = [card for card in cards if card.needs_attention or (since and card.is_stopped(since))]
        yield Spell(since, until, [card.title for card in troubled])


def _failure(project: Project, night: Night, link: str) -> News:
    build = night.build
    return News(
        id=_id_of(link, build.file_name, "failed"),
        when=build.built,
        title=f"{project.title}: the build of {build.day} failed",
        text=" ".join(night.gate_messages) or "A gate failed.",
        link=f"{link.removesuffix(INDEX)}{night.link.removeprefix('./')}" if night.link else link,
    )


def _new_best(project: Project, best: NewBest, link: str) -> News:
    focus = project.focus
    run = best.run
    beaten = best.beaten
    return News(
        id=_id_of(link, run.label, "best"),
        when=best.night.build.built,
        title=f"{project.title}: “{run.name}” is the best so far on its test set",
        text=f"{focus.label} is {focus.written(run.row.value)}. The best before was {focus.written(beaten.row.value)}, "
        f"by “{beaten.name}” of {beaten.first_day}. A new best may be chance; the link sets the two side by side.",
        link=link + beaten.link_beside(run),
    )


def _id_of(*parts: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii(("reportgen", *parts))).urn
