"""The ZAS-SQL paper's cumulative ablation (its Table 3), as nothing but settings."""

from typing import Any

from zasql.core.presets import PRESETS

_PAPER = PRESETS["zas-sql"]
_ADDITIONS = {
    "+ descriptions": "descriptions",
    "+ sample values": "sample_values",
    "+ rules": "rules",
    "+ five steps": "strategies",
}


def ablation_steps() -> dict[str, dict[str, Any]]:
    """Each row's settings, spelt out so that no variable or `zasql.toml` outranks them."""
    settings = {"preset": "baseline", **PRESETS["baseline"]}
    steps = {"baseline": settings}
    for label, name in _ADDITIONS.items():
        steps[label] = settings = settings | {name: _PAPER[name]}
    return steps | {"+ EGES": {"preset": "zas-sql", **_PAPER}}
