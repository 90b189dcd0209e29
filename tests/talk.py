"""A scripted partner for conversations about the pets."""

from tests.pets import fenced
from zasql.models.scripted import ScriptedModel

OWNERS = "SELECT name FROM owners ORDER BY id"
LISBON = "SELECT name FROM owners WHERE city = 'Lisbon' ORDER BY id"
COUNT = "SELECT count(*) AS n FROM pets"


def reading(kind, question="none", verdict="none"):
    """What a model that follows the Router's format replies."""
    return f"VERDICT: {verdict}\nKIND: {kind}\nQUESTION: {question}"


class Partner:
    """Replies by the first cue found in the question. Unless told how, it routes by writing SQL."""

    def __init__(self, replies=None, readings=None, delay=0.0):
        self.replies = {**(replies or {}), "Lisbon": fenced(LISBON), "pets": fenced(COUNT)}
        self.readings = readings or {}
        self.model = ScriptedModel(lambda messages: self.reply(messages[-1].text), delay=delay)

    def reply(self, text):
        if "Latest message: " in text:
            return self.readings.get(text.rpartition("Latest message: ")[2], fenced(OWNERS))
        question = text.rpartition("Question: ")[2].partition("\n")[0]
        return next((it for cue, it in self.replies.items() if cue in question), fenced(OWNERS))

    @property
    def routings(self):
        return [prompt for prompt in self.model.prompts if "Latest message: " in prompt]
