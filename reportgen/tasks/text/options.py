"""The config keys of text."""

from typing import Literal

from reportgen.extend import Config, Options


class TextConfig(Config):
    normalise: bool = False
    """Whether to lower-case both sides and drop their punctuation."""
    tokenize: Literal["13a", "intl", "zh", "char", "none"] | None = None
    """How sacreBLEU splits words for BLEU; by default, as 13a."""


OPTIONS = Options(TextConfig)
