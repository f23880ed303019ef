"""List the data sets, or download some."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="show these, with their credit")
    parser.add_argument("--download", action="store_true", help="fetch those named, or else all")


def run(arguments: Namespace) -> None:
    from transduct.datasets.catalogue import cache_folder, catalogue, describe, status

    entries = [describe(name) for name in arguments.names or catalogue()]
    wanted = [entry.name for entry in entries if entry.files or arguments.names]
    failures = _download(wanted) if arguments.download else {}
    print(f"{'name':<26}{'rows':>7}{'MB':>7}  status")
    for entry in entries:
        print(f"{entry.name:<26}{entry.rows:>7,}{entry.megabytes:>7}  {status(entry.name)}")
        if arguments.names:
            print(f"  Credit: {entry.credit}\n  Licence: {entry.licence}")
    print(f"\nDownloads go to {cache_folder()}. A folder named by TRANSDUCT_DATA is tried first.")
    if failures:
        raise OSError(
            f"Not downloaded: {', '.join(failures)}. {next(iter(failures.values()))} Run the "
            "command again to resume, or put copies under the folder named by TRANSDUCT_DATA."
        )


def _download(names: list[str]) -> dict[str, Exception]:
    """Fetch every data set that can be had, and return what stopped each of the others."""
    from transduct.datasets import DataUnavailable, download

    failures: dict[str, Exception] = {}
    for name in names:
        try:
            download(name)
        except DataUnavailable as error:
            failures[name] = error
    return failures
