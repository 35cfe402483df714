import math
from uuid import uuid4

from sqlalchemy import create_engine, inspect, text

from aggrexp.tracking.runs import RunLog
from aggrexp.tracking.store import Store
from aggrexp.tracking.whole_runs import write_whole_run

TIMES = {"start_time", "end_time", "timestamp"}


def stored_rows(uri, run_id):
    """Each row about this run in any table, without its id and with its times as mere presence."""
    found = []
    with create_engine(uri).connect() as database:
        for table in inspect(database).get_table_names():
            for row in database.execute(text(f"SELECT * FROM {table}")).mappings():
                cells = {name: bool(cell) if name in TIMES else cell for name, cell in row.items()}
                if run_id in str(cells):
                    found.append(f"{table} {cells}".replace(run_id, "ID"))
    return sorted(found)


def test_a_whole_run_is_stored_as_mlflows_client_stores_it(project):
    store = Store.open()
    name, metrics = "mi-3 · logistic", {"f1": 0.5, "n_features": 3, "roc_auc": math.nan}
    params, tags = {"C": "1.0", "features": "a,b'c"}, {"note": "two\nlines"}
    theirs = store.client.create_run(store.experiment_id, None, tags, name).info.run_id
    RunLog(store, theirs).log(metrics, params)
    store.client.set_terminated(theirs)

    ours, experiment = uuid4().hex, store.client.get_experiment(store.experiment_id)
    write_whole_run(store.uri, experiment, ours, name, metrics, params, tags)
    assert len(stored_rows(store.uri, theirs)) == 11
    assert stored_rows(store.uri, ours) == stored_rows(store.uri, theirs)
    assert store.run(ours).data.metrics["f1"] == 0.5
