"""The `gatviz` command. Each subcommand imports only what it needs, so that it starts quickly."""

import os
import sys
from collections.abc import Sequence

from gatviz.cli.flags import with_flags
from gatviz.cli.parser import parser_of_commands
from gatviz.core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser_of_commands().parse_args(arguments)
    try:
        options.run(options)
    except InputError as error:
        print("gatviz:", with_flags(" ".join(str(error).splitlines())), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes standard output as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # which only means that `head` has exited
            print("gatviz:", error, file=sys.stderr)
            return 1
    return 0
