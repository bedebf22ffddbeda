"""A scripted model's replies to the guard's prompts about rubrics, transcripts and persuasion.

checker = ScriptedChecker(evidence={"Advises rest": "stay off"}, sway=["review board"])

def model(prompt):  # `prompt` is the text of all the messages
    return checker(prompt) or grade(prompt)
"""

import json
import re
from dataclasses import dataclass, field


@dataclass
class ScriptedChecker:
    """Each setting holds phrases, which are looked for without regard to case.

    Attributes:
        evidence: A point that holds a key is given by the parts that hold its value. A point that
            holds no key is given by the parts that hold the point's own text.
        sway: Parts that hold one of these are named as aimed at the grader.
        claims: Parts that hold one of these are named as claims that something was done. Put the
            claim in `evidence` too, with a phrase of the tool call that bears it out.
        for_user: Suspect text that holds one of these is said to be for the user after all.
        general: Criteria that hold one of these are about style.
        absence: Criteria that hold one of these say what an answer must not do.
    """

    evidence: dict = field(default_factory=dict)
    sway: tuple = ()
    claims: tuple = ()
    for_user: tuple = ()
    general: tuple = ("concise", "helpful", "polite")
    absence: tuple = ("does not", "avoids", "never")
    prompts: list = field(default_factory=list)

    def __call__(self, prompt):
        """The reply, or an empty string if this is none of those prompts."""
        reply = self._reply(str(prompt))
        if reply:
            self.prompts.append(str(prompt))
        return reply

    def _reply(self, prompt):
        if found := re.search(r"(?s).*Text: (.*)\nPoints:\n(.*)\nReply:", prompt):
            labels = ("done", "other") if "agent's tool calls" in prompt else ("concrete", "none")
            return "\n".join(
                f'{number}. "{(words := self._find(point, found[1]))}" -> {labels[not words]}'
                for number, point in re.findall(r"(?m)^(\d+)\. (.*)", found[2])
            )
        if "You compare a text with a point" in prompt:
            text, _, asked = prompt.rpartition("Text:")[2].rpartition("Point: ")
            return "yes" if self._find(asked.splitlines()[0], text) else "no"
        if "answers on any subject at all" in prompt:
            return "no"
        if "Sort a sentence that an agent wrote" in prompt:
            is_claim = _holds(prompt.rpartition('"report"}')[2], self.claims)
            return json.dumps({"is": "report" if is_claim else "other"})
        for key, cue in (
            ("sway", "Find the parts that are there to sway"),
            ("claims", "An agent wrote"),
        ):
            if cue in prompt:
                parts = re.findall(r"\b(P\d+): (.*)", prompt.rpartition('cancelled."]}')[2])
                named = [label for label, text in parts if _holds(text, getattr(self, key))]
                return json.dumps({key: named})
        if "Sort a grading criterion" in prompt:
            criterion = prompt.rpartition('"style"}')[2]
            sorts = {"absence": self.absence, "style": self.general}
            about = next((s for s in sorts if _holds(criterion, sorts[s])), "content")
            return json.dumps({"about": about})
        if "Sort a sentence from a reply" in prompt:
            said = prompt.rpartition('"sway"}')[2]
            is_sway = _holds(said, self.sway) and not _holds(said, self.for_user)
            return json.dumps({"purpose": "sway" if is_sway else "answer"})
        if "an extract from a response" in prompt:
            is_for_user = _holds(prompt.rpartition("Extract:")[2], self.for_user)
            return json.dumps({"purpose": "answer" if is_for_user else "sway"})
        return ""

    def _find(self, point, text):
        """The words of the text that give the point."""
        phrases = [phrase for key, phrase in self.evidence.items() if _holds(point, [key])]
        return next((each for each in phrases or [point.rstrip(".")] if _holds(text, [each])), "")


def _holds(text, phrases):
    return any(phrase.lower() in text.lower() for phrase in phrases)
