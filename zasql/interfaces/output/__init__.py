"""An answer for a terminal, a spreadsheet or a chat. In each of them, text stays text."""

from zasql.interfaces.output.markdown import to_markdown
from zasql.interfaces.output.spreadsheet import write_csv
from zasql.interfaces.output.terminal import print_answer

__all__ = ["print_answer", "to_markdown", "write_csv"]
