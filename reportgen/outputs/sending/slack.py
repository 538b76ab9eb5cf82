"""The brief as the body for a Slack incoming webhook. All but a link is plain text, in which nobody can be mentioned."""

import json
import re
from typing import Any

from reportgen.common.wording import with_code
from reportgen.outputs.gates import Notice
from reportgen.outputs.sending.brief import as_list, brief_of, tables_in_words
from reportgen.result import Result

_HEADER = 150
_SECTION = 3000
"""Slack's limits, in characters. It allows 50 blocks, and there are fewer than 20 here."""
_IN_ALL = 11_000
"""Slack refuses a message of about 13,000 characters, whatever its blocks."""
_SIGNS = {"bad": "✕ ", "caution": "⚠ ", "good": "✓ ", "plain": ""}


def message(result: Result) -> bytes:
    brief = brief_of(result)

    def listed(notices: list[Notice]) -> list[str]:
        return [_SIGNS[notice.tone] + as_list(notice) for notice in notices]

    texts = [
        brief.streak or "",
        *listed(brief.gates),
        " ".join([f"{brief.headline}.", *brief.sentences] if brief.failure else brief.sentences),
        *listed([*brief.serious, *tables_in_words(brief), *brief.after]),
    ]
    byline = f"{brief.title} · {brief.about}"
    small_print = " ".join(filter(None, [brief.caveats, brief.notes]))
    headline = brief.failure or brief.headline
    fits = len(_escape(headline, _SECTION)) <= _HEADER
    texts = [text for text in ["" if fits else f"{headline}.", *texts] if text]
    most = (
        _SECTION
        if sum(len(_escape(text, _SECTION)) for text in [*texts, byline, small_print]) <= _IN_ALL
        else _IN_ALL // (len(texts) + 2)
    )
    blocks: list[dict[str, Any]] = [
        {
            "type": "header",
            "block_id": "reportgen",
            "text": _as_plain_text(headline if fits else brief.title or "Report", _HEADER),
        },
        {"type": "context", "elements": [_as_plain_text(byline, most)]},
        *({"type": "section", "text": _as_plain_text(text, most)} for text in texts),
        {"type": "context", "elements": [_as_plain_text(small_print, most)]},
    ]
    if brief.url:  # which holds none of Slack's marks
        link = {"type": "mrkdwn", "text": f"<{brief.url}|Open the report>", "verbatim": True}
        blocks.insert(2, {"type": "section", "text": link})
    body = {"text": _escape(brief.subject, 500), "mrkdwn": False, "unfurl_links": False, "blocks": blocks}
    return json.dumps(body, ensure_ascii=False, indent=1).encode() + b"\n"


def _as_plain_text(text: str, most: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escape(text, most), "emoji": False}


def _escape(text: str, most: int) -> str:
    """Cut after it is escaped, since that is what Slack counts; and never within an escape."""
    text = "".join(with_code(text)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"@(?=[^\W\d])", "@\u200b", text)
    if len(encoded := text.encode("utf-16-le")) <= 2 * most:
        return text
    return re.sub(r"&\w*$", "", encoded[: 2 * most - 2].decode("utf-16-le", "ignore")) + "…"
