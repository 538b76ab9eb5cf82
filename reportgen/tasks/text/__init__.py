"""Texts that a model wrote, set against references. It imports only from `reportgen.extend`, as another package would."""
