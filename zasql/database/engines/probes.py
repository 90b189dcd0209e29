"""Reads a few stretches of a big table through an integer key, so that nothing is scanned."""

PROBES = 20


def probes_by_key(table: str, key: str, count: int) -> str:
    """A FROM item with `count` rows, in stretches spread evenly from the least key to the most."""
    least, most = (f"(SELECT {end}({key}) FROM {table})" for end in ("min", "max"))
    stretches = (
        f"SELECT * FROM (SELECT * FROM {table} "
        f"WHERE {key} <= round({least} + ({most} - {least}) * {step / PROBES}) "
        f"ORDER BY {key} DESC LIMIT {count // PROBES}) AS stretch"
        for step in range(1, PROBES + 1)
    )
    return f"({' UNION ALL '.join(stretches)}) AS scattered"
