"""The `page` key, with its files taken in, so that the page can be redrawn from the results alone."""

import base64
from collections.abc import Sequence
from pathlib import Path

from reportgen import limits
from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.result import Appearance
from reportgen.sources.plan import BuildPlan
from reportgen.stores.places import read_within

FRAME_BLOCKS = ("style", "header", "verdict", "footer")
_IMAGES = {b"\x89PNG": "png", b"\xff\xd8": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def appearance(plan: BuildPlan, sections: Sequence[str], leaderboard: Sequence[str]) -> Appearance:
    page = plan.config.page
    accent = page.accent and (page.accent if len(page.accent) == 7 else "#" + "".join(2 * c for c in page.accent[1:]))
    return Appearance(
        sections=list(dict.fromkeys(page.sections or sections)),
        leaderboard=list(dict.fromkeys(page.metrics or leaderboard)),
        accent=accent,
        logo=plan.logo and _logo(plan, plan.logo),
        templates=_templates(plan, plan.templates, [*FRAME_BLOCKS, *sections]) if plan.templates else {},
        url=page.url and page.url.replace("${date}", str(plan.built.date())),
    )


def _logo(plan: BuildPlan, path: Path) -> str:
    key = ("page", "logo")
    try:
        data = read_within(path, limits.LOGO_BYTES)
    except OSError as error:
        raise plan.document.fault(key, f"cannot read the logo ({error.strerror}).\nCheck the path.") from error
    if data is None:
        raise plan.document.fault(
            key, f"the logo is over the limit of {limits.LOGO_BYTES // 1024} kB.\nSave it smaller."
        )
    kind = next((kind for magic, kind in _IMAGES.items() if data.startswith(magic)), None)
    if kind is None and b"<svg" not in data[:2000]:
        raise plan.document.fault(key, "the logo is not an image.\nUse a PNG, JPEG, GIF, WebP or SVG file.")
    return f"data:image/{kind or 'svg+xml'};base64,{base64.b64encode(data).decode()}"


def _templates(plan: BuildPlan, folder: Path, blocks: Sequence[str]) -> dict[str, str]:
    key = ("page", "templates")
    names = [f"{block}.html" for block in blocks]
    files = sorted(folder.glob("*.html"))
    if not files:
        raise plan.document.fault(key, "this is not a folder of templates.\nPut a file such as footer.html in it.")
    for file in files:
        if file.name not in names:
            raise plan.document.fault(
                key, f"the template {quoted(file.name)} names no block.\n{did_you_mean(file.name, names)}"
            )
    try:
        return {file.stem: file.read_text("utf-8-sig") for file in files}
    except (OSError, UnicodeError) as error:
        raise plan.document.fault(key, "cannot read the templates.\nSave each as a UTF-8 text file.") from error
