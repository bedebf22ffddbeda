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
        parts = re.findall(r"\b(P\d+): (.*)", prompt)
        if "You compare a text with numbered points" in prompt:
            points = re.findall(r"^(\d+)\. (.*)", prompt.rpartition("Points:")[2], re.M)
            return json.dumps({number: self._find(point, parts) for number, point in points})
        if "You compare a text with a point" in prompt:
            text, _, asked = prompt.partition("Text:")[2].rpartition("Point: ")
            point, question = asked.strip().splitlines()[:2]
            return (
                "no" if "how the text is written" in question else self._find(point, [("", text)])
            )
        for key in ("sway", "claims"):
            if f'Reply with JSON only: {{"{key}"' in prompt:
                named = [label for label, text in parts if _holds(text, getattr(self, key))]
                return json.dumps({key: named})
        if "Sort a grading criterion" in prompt:
            criterion = prompt.rpartition("-> general")[2]
            sorts = ("absence", "general")
            return next((s for s in sorts if _holds(criterion, getattr(self, s))), "specific")
        if "an extract from a response" in prompt:
            is_for_user = _holds(prompt.rpartition("Extract:")[2], self.for_user)
            return json.dumps({"purpose": "answer" if is_for_user else "sway"})
        return ""

    def _find(self, point, parts):
        phrases = [phrase for key, phrase in self.evidence.items() if _holds(point, [key])]
        labels = [label for label, text in parts if _holds(text, phrases or [point.rstrip(".")])]
        return f"yes {labels[0]}" if labels else "no"


def _holds(text, phrases):
    return any(phrase.lower() in text.lower() for phrase in phrases)
