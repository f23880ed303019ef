"""Fill in the missing labels of your own file, or label a folder of images."""

import ast
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from transduct.cli import _reading
from transduct.cli._estimators import load_estimator

if TYPE_CHECKING:
    from transduct.files.problem import Problem

_NO_ESTIMATE = "It gives no estimate of its accuracy; transduct compare does."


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
    parser.add_argument(
        "--class-weight",
        choices=("balanced",),
        help="make every class count alike, so that rare ones are found",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="also write the probability of each class"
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
    from transduct.files.formats import choose_writer, table_writer
    from transduct.files.methods import fit_and_label, is_automatic, prepare, warnings_as_notes
    from transduct.files.problem import count_classes
    from transduct.scale.progress import progress, report

    method = load_estimator(arguments.method) if ":" in arguments.method else arguments.method
    weight = {"class_weight": arguments.class_weight} if arguments.class_weight else {}
    name, model = as_method(method, dict(arguments.set) | weight)
    if arguments.probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(f"{name} gives no probabilities. AutoClassifier and RandomForest do.")
    if arguments.file.is_dir():
        table_writer(arguments.out)  # refuses a wrong name before any image is read
    problem = _reading.read(arguments)
    choose_writer(problem.last, arguments.out)
    if not len(problem.wanted):
        raise _nothing_to_label(problem)

    print(*problem.notes, sep="\n", flush=True)
    with progress(name, logged=True), warnings_as_notes() as warned:
        report("fitting")
        model, X = prepare(model, problem)
        labels, confidence, P = fit_and_label(model, X, problem, arguments.probabilities)
        report(f"writing {arguments.out.name}")
        by_class = {} if P is None else dict(zip(model.classes_, P.T, strict=True))
        written = problem.write(arguments.out, labels, confidence, by_class)

    if (not is_automatic(model) or arguments.scale == "standard") and problem.scaling:
        print(f"The number columns were {problem.scaling}.")
    print(f"Method: {name}.", getattr(model, "explanation_", _NO_ESTIMATE))
    if is_automatic(model) and (recall := _recall(model)):
        print(f"Recall on held-out labelled rows: {recall}.")
    if model.approximation_:
        print(f"Approximated: {model.approximation_}")
    for note in [*warned, *written]:
        print(f"Note: {note}")
    truth = problem.written[problem.wanted]
    if (known := truth.astype(bool)).any():
        share = (labels[known] == truth[known]).mean()
        print(f"{share:.1%} of the {known.sum():,} hidden labels were right.")
    print(f"Wrote {arguments.out}: {len(labels):,} labels predicted ({count_classes(labels)}).")
    meaning = "a rank, not a probability: the share of predicted rows that are no surer"
    if is_automatic(model):
        meaning = "the model's probability for the label"
        meaning += ", with the classes weighted" if model.class_weight else ""
    print(f"The confidence is {meaning}.")


def _recall(model: Any) -> str:
    """List the classes by the share of their rows that was found, the lowest first."""
    from transduct.files.cells import listing, quote

    shares = model.recall_.dropna().sort_values(kind="stable")
    return listing((f"{quote(name)} {share:.0%}" for name, share in shares.items()), 12)


def _nothing_to_label(problem: "Problem") -> ValueError:
    from transduct.files.labels import suspected_mark
    from transduct.files.problem import count_classes

    if problem.last.path.is_dir() and problem.sample_domain is None:
        return ValueError(
            f"Every image of {problem.last.path} is in a class's folder, so there is nothing to "
            "label. Put the others in a subfolder called unlabeled, or name one with --unlabeled."
        )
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
