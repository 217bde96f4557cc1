"""`%%ppcheck`, `%ppcheck` and `%%ppcalibrate`."""

import inspect
from typing import Any

from IPython.core.magic import Magics, cell_magic, line_cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.display import display

from ..jobs import workers
from . import painter
from .arguments import CALIBRATE, CHECK, split_line, start_cell
from .kernel import CELL_CLOCK, FrontEnd, front_end
from .panel import Panel, close_all_panels, close_earlier_panels

_WARM_WORKERS = 4


@magics_class
class PPCMagics(Magics):
    @no_var_expand
    @line_cell_magic
    def ppcheck(self, line: str, cell: str | None = None) -> None:
        """Check, in the background, whether a fitted model could have produced the data.

        `%ppcheck sampler --data y --x x` reads the model from the sampler's own function, and `%ppcheck` alone opens
        the set-up form. To write the model yourself, give a body: a function of `theta`, `rng` and `blobs`, whose
        last expression is the data's distribution, or one synthetic data set. Example:

            %%ppcheck sampler --data y --x x
            slope, intercept = theta
            Normal(slope * x + intercept, yerr)
        """
        if cell is not None or split_line(line):
            self._run(CHECK, line, cell if cell and cell.strip() else None)
        else:
            display(Panel())

    @no_var_expand
    @cell_magic
    def ppcalibrate(self, line: str, cell: str) -> None:
        """Test, in the background, whether a fit is honest about its parameters over mock data.

        The body makes the mocks, and is written as for `%%ppcheck`. Example:

            %%ppcalibrate prior --log-prob log_prob -n 100
            slope, intercept = theta
            Normal(slope * x + intercept, yerr)
        """
        self._run(CALIBRATE, line, cell)

    for _magic, _parser in ((ppcheck, CHECK), (ppcalibrate, CALIBRATE)):
        _magic.__doc__ = f"{inspect.getdoc(_magic)}\n\n{_parser.format_help().removeprefix('::').strip()}"

    def _run(self, parser: MagicArgumentParser, line: str, cell: str | None) -> None:
        assert self.shell is not None
        close_earlier_panels()
        command = start_cell(parser, line, cell, self.shell.user_ns)
        if command.out:
            self.shell.user_ns[command.out] = command.job
            if not command.wait and not hasattr(self.shell, "kernel"):
                return  # A terminal shows no panel, and its user has the job.
        Panel(command.job, cell=command.cell).show(command.wait)
        if (command.wait or front_end() is FrontEnd.STATIC) and (error := command.job.progress().error):
            raise error


def register(shell: Any) -> None:
    shell.register_magics(PPCMagics)
    shell.events.register("pre_run_cell", close_earlier_panels)
    CELL_CLOCK.watch()
    painter.warm_up()
    workers.warm_up(min(workers.core_count(), _WARM_WORKERS), workers.BACKGROUND_NICENESS)


def unregister(shell: Any) -> None:
    for kind, name in (("line", "ppcheck"), ("cell", "ppcheck"), ("cell", "ppcalibrate")):
        shell.magics_manager.magics[kind].pop(name, None)
    shell.magics_manager.registry.pop(PPCMagics.__name__, None)
    shell.events.unregister("pre_run_cell", close_earlier_panels)
    close_all_panels()
    painter.shut_down()
    workers.shut_down()
