from arb.cli.options import Format, Store
from arb.store import DEFAULT_STORE


def history(store: Store = DEFAULT_STORE, style: Format = "table") -> None:
    """List the benchmarks in a store, the latest last."""
    from arb.api import stores
    from arb.cli.output import print_frame

    frame = stores.history(store)
    if style == "table" and len(frame):
        frame["started (UTC)"] = frame["started"].str[:16].str.replace("T", " ")
        frame["what"] = frame["command"].where(frame["command"] != "", frame["policies"])
        frame = frame[["benchmark", "started (UTC)", "failed", "missing", "what"]]
    print_frame(frame, style)
