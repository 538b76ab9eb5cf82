"""Keeping credentials out of whatever is stored or shown: addresses, parameters, and other programs' messages."""

import os
import re
from typing import Any

from reportgen.config.paths import is_url

HIDDEN = "(hidden)"

_KEY_OWNERS = (
    "api|access|private|account|secret|license|licence|encryption|signing|subscription|app|client|master|auth|"
    "service|ssh|openai|anthropic|wandb|aws|azure|gcp|google|hf"
)
_SECRET_NAME = re.compile(
    rf"passw|passphrase|secret(?!ar)|credential|({_KEY_OWNERS})_?keys?(_|$)|(access|auth|api|refresh|session)_?token"
    r"|(^|_)(pwd|auth|authorization|bearer|cookie|sig|signature|token|webhook(_url)?)$|^((db|user|smtp|pg)_?)?pass$"
)
_TOKEN_OF_TEXT = re.compile(r"(^|_)(bos|eos|pad|unk|sep|cls|mask|start|stop|end|special|per|first|last|max|min)_token$")
_ADDRESS = re.compile(r"(?<=://)(?:[^\s/@]*:\S*@|[^\s/]*@)?([^\s?'\"]*)(?:\?[^\s'\"]*=[^\s'\"]*)?")
_BARE_ADDRESS = re.compile(
    r"(?<![\w/.-])([\w.-]+[:/])(?!/)[^\s@/:]+(?=@(?:tcp\(|unix\(|//|[\w.-]+:\d+(?:[/:]|$)))", re.MULTILINE
)
"""A database's, with no scheme: user:password@host:5432/db, or Oracle's user/password@host:1521."""
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?:(--[\w.-]+) +(?!-)|([\w.-]+)['"]? ?[=:] ?)(?=((?:(?:Bearer|Basic) )?[^\s,;&'"{}\[\]]+|'[^']*'|"[^"]*"))"""
)
_KNOWN_FORMS = re.compile(
    r"\b(sk-[\w-]{16,}|hf_[a-zA-Z0-9]{30,}|gh[pousr]_\w{30,}|github_pat_\w+|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|dapi[0-9a-f]{32}|eyJ[\w-]+\.[\w-]+\.[\w-]+)|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?<=hooks\.slack\.com/)\S+|-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*"
)


def masked(value: Any) -> Any:
    """Parameters at any depth, with what is named or shaped like a secret hidden. A flag or a null is no secret."""
    if isinstance(value, dict):
        entry = str(value.get("name", value.get("key", "")))  # as in {name: DB_PASSWORD, value: …}
        return {
            name: HIDDEN if is_secret(entry if name == "value" else name) and _is_set(item) else masked(item)
            for name, item in value.items()
        }
    if isinstance(value, list):
        flags = ["", *(item if isinstance(item, str) and re.fullmatch(r"--[\w.-]+", item) else "" for item in value)]
        return [HIDDEN if is_secret(flag) else masked(item) for flag, item in zip(flags, value, strict=False)]
    return scrubbed(value) if isinstance(value, str) else value


def scrubbed(text: str, address: str = "") -> str:
    """Also without the password of `address`, and the values of the environment's secrets."""
    secrets = re.findall(r"://[^:/]*:(.+)@", address)
    secrets += [
        value for name, value in os.environ.items() if len(value) >= 6 and "PWD" not in name and is_secret(name)
    ]
    text = _BARE_ADDRESS.sub(rf"\1{HIDDEN}", _ADDRESS.sub(r"\1", _KNOWN_FORMS.sub(HIDDEN, text)))
    for match in reversed(list(_ASSIGNMENT.finditer(text))):
        if is_secret(match[1] or match[2]) and _is_set(match[3]):
            text = text[: match.start(3)] + HIDDEN + text[match.end(3) :]
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text


def without_secrets(address: str) -> str:
    """A URL without its user, password and query."""
    return _ADDRESS.sub(r"\1", address).partition("?")[0] if is_url(address) else address


def is_secret(name: str) -> bool:
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
    return bool(_SECRET_NAME.search(words)) and not _TOKEN_OF_TEXT.search(words)


def _is_set(value: Any) -> bool:
    return str(value).lower() not in ("", "none", "null", "true", "false")
