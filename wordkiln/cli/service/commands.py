"""The operator's commands. They act on the configured database and store, not through the API.

Each imports what it needs as it runs, so that `--help` answers at once.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordkiln.cli.output import JsonFlag, note, print_json, print_table, say
from wordkiln.errors import DamagedVersion, DiskFull, InvalidInput, Unavailable

if TYPE_CHECKING:
    from wordkiln.service.settings import Settings

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every address.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
Workers = Annotated[int, typer.Option(min=1, help="API processes. They share the vectors.")]


def up(host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = 1) -> None:
    """Run the API and one trainer until stopped.

    Example: wordkiln up --port 8080
    """
    from wordkiln.cli.service.processes import running

    settings = read_settings()
    with suppress(KeyboardInterrupt), running(settings, host, port, workers) as service:
        say(f"Wordkiln is at {service.url}, with its data in {settings.data_dir}")
        if not settings.admin_key:
            say(f"The admin key is in {settings.admin_key_file}")
        service.wait()


def serve(host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = 1) -> None:
    """Run the API alone.

    Example: wordkiln serve --host 0.0.0.0 --workers 4
    """
    from wordkiln.cli.service.processes import api_command, free_port, migrate_and_exec

    migrate_and_exec(api_command(host, free_port(host, port), workers), read_settings())


def worker() -> None:
    """Run one trainer alone. It takes one job at a time.

    Example: wordkiln worker
    """
    from wordkiln.cli.service.processes import TRAINER_COMMAND, migrate_and_exec

    migrate_and_exec(TRAINER_COMMAND, read_settings())


def migrate() -> None:
    """Create the database's tables, or bring them up to this release.

    Example: wordkiln migrate
    """
    from wordkiln.service.db.schema import REVISION
    from wordkiln.service.maintenance.site import open_site

    with open_site(read_settings()):
        say(f"The database is at schema {REVISION}.")


def doctor(as_json: JsonFlag = False) -> None:
    """Check the database, the store, the cache, the disk and the CPU, and say what to change.

    Example: wordkiln doctor
    """
    from wordkiln.service.maintenance.doctor import run_checks

    checks = run_checks(read_settings())
    if as_json:
        print_json({"data": [check._asdict() for check in checks]})
    else:
        print_table(["check", "result", "detail"], checks)
    if failed := [check.name for check in checks if check.result == "failed"]:
        raise Unavailable(f"{len(failed)} of {len(checks)} checks failed: {', '.join(failed)}.")


def verify(
    model: Annotated[str | None, typer.Argument(help="Check only this model.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check every version and uploaded file against its checksums.

    Example: wordkiln verify
    """
    from wordkiln.service.maintenance.site import open_site
    from wordkiln.service.maintenance.verification import verify_all

    with open_site(read_settings(), create=False) as site:
        findings = list(verify_all(site.database, site.store, model))
    if as_json:
        print_json({"data": [finding._asdict() for finding in findings]})
    else:
        rows = [(*finding[:3], finding.problem or "ok") for finding in findings]
        print_table(["kind", "name", "stored as", "result"], rows)
    if bad := [finding.name for finding in findings if finding.problem]:
        raise DamagedVersion(f"{len(bad)} of {len(findings)} failed the check: {', '.join(bad)}.")


def prune(
    model: Annotated[str | None, typer.Argument(help="Prune only this model.")] = None,
    keep: Annotated[int, typer.Option(min=0, help="Newest versions of each model to keep.")] = 5,
    older_than: Annotated[
        float, typer.Option(min=0, metavar="DAYS", help="Keep whatever is younger than this.")
    ] = 0,
    uploads: Annotated[bool, typer.Option("--uploads", help="Remove uploaded files too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete old versions and their jobs, but nothing that an alias or a rollback needs.

    Example: wordkiln prune --keep 3 --older-than 30 --dry-run
    """
    from wordkiln.service.maintenance import retention
    from wordkiln.service.maintenance.site import open_site

    if uploads and model:
        raise InvalidInput("Uploads belong to no model. Give --uploads without a model's name.")
    rule = retention.Retention(keep, older_than, model, uploads)
    try:
        with open_site(read_settings(), create=False) as site:
            removals = retention.prune(site.database, site.store, rule, dry_run=dry_run)
    except DiskFull as error:  # The reserve is spent, or the folder filled up before it had one.
        raise DiskFull("the database", "a mebibyte will do") from error
    if as_json:
        print_json({"dry_run": dry_run, "data": [removal._asdict() for removal in removals]})
    elif removals:
        print_table(["kind", "would remove" if dry_run else "removed", "bytes"], removals)
    else:
        note("There is nothing to remove.")


def backup(folder: Annotated[Path, typer.Argument(help="A new folder for the copy.")]) -> None:
    """Copy everything into a new data folder. The service may keep running.

    Example: wordkiln backup /backups/monday
    """
    from wordkiln.storage.data_folder import foreign_entry

    settings = read_settings()
    if other := (foreign_entry(folder) if folder.is_dir() else folder.exists() and folder):
        raise InvalidInput(f"{other} is no part of a backup. Choose a new or empty folder.")
    _copy(settings, settings.for_folder(folder))


def restore(folder: Annotated[Path, typer.Argument(help="A backup, or a data folder.")]) -> None:
    """Copy a data folder into the configured database and store, which must be empty.

    This is also how a data folder moves to PostgreSQL and S3.

    Example: wordkiln restore /backups/monday
    """
    settings = read_settings()
    _copy(settings.for_folder(folder), settings)


COMMANDS = (up, serve, worker, migrate, doctor, verify, prune, backup, restore)


def read_settings() -> "Settings":
    """The settings in the environment, or a one-line error that names the variable."""
    from pydantic import ValidationError

    from wordkiln.service.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"WORDKILN_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from error


def _copy(source: "Settings", target: "Settings") -> None:
    from wordkiln.service.maintenance.site import open_site
    from wordkiln.service.maintenance.transfer import copy_site

    with open_site(source, create=False) as old, open_site(target) as new:
        counts = copy_site(old, new)
    target.ensure_admin_key(source.find_admin_key())
    say("Copied " + ", ".join(f"{name}: {count:,}" for name, count in counts.items()) + ".")
