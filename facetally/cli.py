"""The `facetally` command: prepare the data folder, then run a management command."""

import io
import os
import sys
from contextlib import nullcontext
from importlib.metadata import version

from facetally import startup
from foundation.errors import UserError, suggest
from foundation.files import data_folder

COMMANDS = {
    "quickstart": "add a folder of photographs, crop it, open a labelling study and serve it",
    "demo": "serve an example of every kind of study, with simulated answers",
    "serve": "run the website and a worker",
    "categories": "list and review the categories to search for, from a table or WordNet",
    "search": "plan image searches, run them and download their results",
    "web": "run the website alone, in several processes, on PostgreSQL",
    "images": "add images to a collection, and crop their faces",
    "machine": "find persons and label faces with models; import or calibrate machine labels",
    "study": "create, show, open, pause or close a study; exclude a person",
    "import": "import MTurk batch results, or another table of labels, into a study",
    "people": "create and list personal links; erase a person's data",
    "prolific": "recruit for a study on Prolific; approve submissions and pay bonuses",
    "known": "add practice faces and known-answer faces to a labelling study",
    "simulate": "send simulated people through a pilot study",
    "audit": "audit a model: embeddings, job postings, resumes or generated images",
    "analyze": "run an analysis on a study, an audit or files",
    "export": "write a table of a study, an audit or a collection to a file",
    "pack": "write a study's replication pack",
    "recompute": "recompute a replication pack from its own files",
    "delete": "delete a draft study, an empty collection or a plan that has not started",
    "backup": "write the database and the images to one file, while studies run",
    "restore": "check a backup, and restore it into a new data folder",
    "erasures": "reapply withdrawals and removals to restored data",
    "doctor": "check this installation for problems",
    "move": "move everything from SQLite to PostgreSQL, and the files to a bucket",
    "token": "create, list or revoke tokens for the API",
    "spending": "grant or revoke the spending permission; show what each project has spent",
    "signin": "print a one-time link that sets a researcher's password",
    "jobs": "list the background jobs that failed, and retry them",
    "worker": "run background jobs",
}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe's own encoding may lack a minus sign.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_usage())
    elif arguments == ["--version"]:
        print(version("facetally"))
    else:
        try:
            {"analyze": _run_analyze, "demo": _run_demo}.get(arguments[0], _run)(arguments)
        except UserError as error:
            from foundation.options.messages import for_command

            sys.exit(f"Error: {for_command(str(error))}")
        except KeyboardInterrupt:
            print("\nStopped. Run the same command again to resume.", file=sys.stderr)
            sys.exit(130)
        except BrokenPipeError:
            # The reader, such as `head`, closed the pipe. Python would report that again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)


def _run_analyze(arguments: list[str]) -> None:
    from facetally import analyze_command

    analyze_command.main(arguments[1:])


def _run_demo(arguments: list[str]) -> None:
    from facetally.demo import folder

    with nullcontext() if _asks_for_help(arguments) else folder.use_demo_folder():
        _run(arguments, "facetally.demo.settings")


def _asks_for_help(arguments: list[str]) -> bool:
    return bool({"-h", "--help"} & set(arguments))


def _run(arguments: list[str], settings: str = startup.SETTINGS_MODULE) -> None:
    from django.core.management import execute_from_command_line, get_commands

    from foundation.startup import set_up_django

    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    data_folder.create()
    set_up_django()
    name = arguments[0]
    if name != "help" and name not in get_commands():
        raise UserError(f"There is no command '{name}'. {suggest(name, COMMANDS)}")
    if name in {*COMMANDS, "migrate"} - {"doctor"} and not _asks_for_help(arguments):
        startup.migrate()
    execute_from_command_line(["facetally", *arguments])


def _usage() -> str:
    commands = "\n".join(f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items())
    return (
        f"usage: facetally COMMAND [--help]\n\n{commands}\n\n"
        f"Data is stored in {data_folder.folder()} (set FACETALLY_HOME to change that)."
    )
