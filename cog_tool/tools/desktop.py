"""Finding and acting on the live screen."""

from cog_tool.tools.keying import Typist
from cog_tool.tools.pointing import Pointer


class Desktop(Pointer, Typist):
    """The live screen, searched with `chain` or with `Chain(**options)`.

    An action raises NotActedError unless its target is found with enough confidence. `dry_run` makes every
    check that leaves the pointer and the keyboard alone, and stops there.
    """
