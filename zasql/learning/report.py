"""What was learned, as one HTML page that loads nothing and runs no script."""

from zasql.agents.distiller.diagnosis import summary
from zasql.evaluation.report import html_templates
from zasql.learning.outcome import Outcome
from zasql.learning.sankey import sankey

_CASES_SHOWN = 25


def html_report(outcome: Outcome) -> str:
    template = html_templates(__package__).get_template("learning.html.jinja")
    return template.render(
        outcome=outcome, sankey=sankey(outcome), summary=summary, cases_shown=_CASES_SHOWN
    )
