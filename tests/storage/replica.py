"""The `zasql` command with a stand-in embedder, which lists what it embeds in a file."""

import atexit
import sys
from pathlib import Path

from tests.values.conftest import FakeEmbedder
from zasql.interfaces.cli import main
from zasql.tools.values import matcher

if __name__ == "__main__":
    listing, embedder = Path(sys.argv[1]), FakeEmbedder(("Lisbon", "Olisipo"))
    atexit.register(lambda: listing.write_text("\n".join(embedder.embedded)))
    matcher.Embedder = lambda name, progress: embedder
    main(sys.argv[2:])
