"""Fill in the missing labels of your own file."""

import ast
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from transduct.cli import _reading

if TYPE_CHECKING:
    from transduct.files.problem import Problem


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_files(parser, "the file to write: .csv, .tsv, .xlsx or the input's format")
    parser.add_argument(
        "--method",
        default="AutoClassifier",
        metavar="NAME",
        help="any estimator of the package, such as SVM or JTELM (default: %(default)s)",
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
    from transduct.files.formats import choose_writer
    from transduct.files.methods import confidence, features_for, make_method, warnings_as_notes
    from transduct.files.problem import count_classes

    model = make_method(arguments.method, dict(arguments.set))
    problem = _reading.read(arguments)
    choose_writer(problem.last, arguments.out)
    if not len(problem.wanted):
        raise _nothing_to_label(problem)

    X = features_for(model, problem)
    with warnings_as_notes() as warned:
        model.fit(X, problem.y, sample_domain=problem.sample_domain)
    labels = model.transduction_[problem.wanted]
    sureness, meaning = confidence(model, problem.wanted)
    written = problem.write(arguments.out, labels, sureness)

    print(*problem.notes, sep="\n")
    if problem.scaling and X is problem.X_scaled:
        print(f"The number columns were {problem.scaling}.")
    print(f"Method: {type(model).__name__}.", getattr(model, "explanation_", ""))
    if model.approximation_:
        print(f"Approximated: {model.approximation_}")
    for note in [*warned, *written]:
        print(f"Note: {note}")
    truth = problem.written[problem.wanted]
    if (known := truth.astype(bool)).any():
        share = (labels[known] == truth[known]).mean()
        print(f"{share:.1%} of the {known.sum():,} hidden labels were predicted.")
    print(f"Wrote {arguments.out}: {len(labels):,} labels predicted ({count_classes(labels)}).")
    print(f"The confidence is {meaning}.")


def _nothing_to_label(problem: "Problem") -> ValueError:
    from transduct.files.problem import count_classes

    own = problem.y[-len(problem.last.labels) :]
    every = "Every row" if own.all() else "Every row with features"
    hide = ", or pass --hide-target-labels" * (problem.sample_domain is not None)
    return ValueError(
        f"{every} of {problem.last.path.name} has a label ({count_classes(own)}), so there is "
        "nothing to label. If one of those values marks the unlabelled rows, name it, as in "
        f"--unlabeled -1{hide}."
    )
