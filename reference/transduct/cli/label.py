"""Fill in the missing labels of your own file."""

import ast
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from transduct.cli import _reading
from transduct.cli._estimators import load_estimator

if TYPE_CHECKING:
    from transduct.files.problem import Problem


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_files(parser, "the file to write: .csv, .tsv, .xlsx or the input's format")
    parser.add_argument(
        "--method",
        default="AutoClassifier",
        metavar="NAME",
        help="an estimator of the package, such as SVM or JTELM, RandomForest, or your own as "
        "my_module:MyMethod (default: %(default)s)",
    )
    parser.add_argument(
        "--set",
        type=_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the method, such as C=10; repeatable",
    )
    _reading.add_reading_options(parser)


def _parameter(setting: str) -> tuple[str, Any]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write NAME=VALUE, not {setting!r}")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def run(arguments: Namespace) -> None:
    from transduct.experiments.adapter import as_method
    from transduct.files.formats import choose_writer
    from transduct.files.methods import (
        confidence,
        explanation,
        features_for,
        warnings_as_notes,
    )
    from transduct.files.problem import count_classes

    method = load_estimator(arguments.method) if ":" in arguments.method else arguments.method
    name, model = as_method(method, dict(arguments.set))
    problem = _reading.read(arguments)
    choose_writer(problem.last, arguments.out)
    if not len(problem.wanted):
        raise _nothing_to_label(problem)

    X = features_for(model, problem)
    print(*problem.notes, sep="\n", flush=True)
    with warnings_as_notes() as warned:
        model.fit(X, problem.y, sample_domain=problem.sample_domain)
    labels = model.transduction_[problem.wanted]
    sureness, meaning = confidence(model, problem.wanted)
    written = problem.write(arguments.out, labels, sureness)

    if problem.scaling and X is problem.X_scaled:
        print(f"The number columns were {problem.scaling}.")
    print(f"Method: {name}.", explanation(model))
    if model.approximation_:
        print(f"Approximated: {model.approximation_}")
    for note in [*warned, *written]:
        print(f"Note: {note}")
    truth = problem.written[problem.wanted]
    if (known := truth.astype(bool)).any():
        share = (labels[known] == truth[known]).mean()
        print(f"{share:.1%} of the {known.sum():,} hidden labels were right.")
    print(f"Wrote {arguments.out}: {len(labels):,} labels predicted ({count_classes(labels)}).")
    print(f"The confidence is {meaning}.")


def _nothing_to_label(problem: "Problem") -> ValueError:
    from transduct.files.labels import suspected_mark
    from transduct.files.problem import count_classes

    own = problem.y[-len(problem.last.labels) :]
    every = "Every row" if own.all() else "Every row with features"
    cure = (
        suspected_mark(own) or "If one of them marks the unlabelled rows, name it with --unlabeled."
    )
    if problem.sample_domain is not None:
        cure += " To predict the target's labels all the same, pass --hide-target-labels."
    return ValueError(
        f"{every} of {problem.last.path.name} has a label ({count_classes(own)}), so there is "
        f"nothing to label. {cure}"
    )
