"""The command that fills the compile cache."""

from typing import Annotated

from typer import Option

from wordkiln.cli.output import say
from wordkiln.errors import Unavailable


def compile_(
    ship: Annotated[
        bool, Option("--ship", help="Write into the package, for CPUs with AVX2 and with AVX-512.")
    ] = False,
) -> None:
    """Compile the kernels of the usual jobs and queries now, on all cores.

    Example: wordkiln compile
    """
    from wordkiln.jit.ahead import compile_listed
    from wordkiln.jit.cache import SHIPPED, cache_folder
    from wordkiln.jit.signatures import listed
    from wordkiln.jit.target import CPU, IS_X86
    from wordkiln.runtime.progress import Bars

    if (folder := SHIPPED if ship else cache_folder()) is None:
        raise Unavailable("This user has no home folder. Set WORDKILN_CACHE_DIR.")
    folder.mkdir(parents=True, exist_ok=True)
    classes = ["x86-64-v3", "x86-64-v4", "x86-64-v4+vnni"] if ship and IS_X86 else [CPU]
    with Bars() as bars:
        for cpu in classes:
            for done in compile_listed(WORDKILN_CPU=cpu, WORDKILN_CACHE_DIR=str(folder)):
                bars.show("compiling", done / len(listed()), cpu)
    say(f"{len(listed())} kernels are ready for {', '.join(classes)}, in {folder}.")
