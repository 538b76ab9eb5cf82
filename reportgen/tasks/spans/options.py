"""The config keys of entities."""

from reportgen.extend import ClassConfig, Options, PredictionColumn, Text


class SpanColumns(PredictionColumn):
    tokens: Text | None = None
    """The tokens, or for offsets the text. Files that both have them must agree."""
    sentence: Text | None = None
    """The sentence of each row, in a table with a row per token."""
    document: Text | None = None
    """The sentences of one document are not independent."""


OPTIONS = Options(ClassConfig, columns=SpanColumns)
