"""A model that zasql downloads and runs itself, on llama.cpp.

In the caller's process, `endpoint` finds the `weights` and takes a `lease` on a runtime. In the
`runtime` process, the `scheduler` batches the requests of every client for one `llama` server.
"""

from zasql.models.embedded.endpoint import EmbeddedEndpoint
from zasql.models.embedded.spec import is_embedded

__all__ = ["EmbeddedEndpoint", "is_embedded"]
