"""Links into the MLflow UI."""

from aggrexp.errors import redacted
from aggrexp.tracking.store import Store


def comparison_link(store: Store, run_id: str) -> str:
    base = redacted(store.uri).rstrip("/") if store.is_server else "http://127.0.0.1:5000"
    return f"{base}/#/experiments/{store.run(run_id).info.experiment_id}/runs/{run_id}"
