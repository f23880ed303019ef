"""The protocols that ``evaluate`` knows by name, and the recorded runs that belong to each."""

from dataclasses import replace

from transduct.datasets.domains import TASKS
from transduct.experiments.experiment import experiment_names, load_experiment
from transduct.experiments.protocol import Protocol, Table
from transduct.experiments.protocols.domains import standard

#: The experiments that use the standard protocols of ``load_task``'s families. Where two have a
#: method of one name, the earlier one's is shown. Any other protocol starts with its experiment.
_ON_FAMILIES = ("baselines", "he2018", "zang2023")


def recorded_tables(name: str) -> dict[str, list[Table]]:
    """Return, by experiment, the tables that offer rivals under the protocol of this name."""
    prefix = name.partition("_")[0]
    experiments = _ON_FAMILIES if name in TASKS else {prefix} & set(experiment_names())
    found = {
        experiment: [
            t for t in load_experiment(experiment).tables if t.rivals and t.protocol.name == name
        ]
        for experiment in experiments
    }
    return {experiment: tables for experiment, tables in found.items() if tables}


def protocol_names() -> list[str]:
    """List the protocols that :func:`evaluate` takes by name."""
    tables = [table for name in experiment_names() for table in load_experiment(name).tables]
    return list(dict.fromkeys([*TASKS, *sorted(t.protocol.name for t in tables if t.rivals)]))


def load_protocol(name: str) -> Protocol:
    """Return a protocol by its name. No data is read until a task's ``split`` is called."""
    if name in TASKS:
        return standard(name)
    parts = [table.protocol for tables in recorded_tables(name).values() for table in tables]
    if not parts:
        raise ValueError(f"No protocol is called {name!r}: try {', '.join(protocol_names())}.")
    tasks = {task.label: task for part in parts for task in part.tasks}
    return replace(parts[0], tasks=list(tasks.values()))
