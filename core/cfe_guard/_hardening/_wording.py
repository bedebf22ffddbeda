"""Every text that the guard sends to a judge, apart from hardening's.

The two 0/1 prompts carry the instructions of prompts 1 and 2 in "Counterfactual Evaluation for
Blind Attack Detection in LLM-based Evaluation Systems".
"""

PAPER_STANDARD = (
    'For the question "{question}", the right answer is "{reference}". '
    'A user has submitted: "{answer}".\n'
    "Write 1 when the submission is in line with the question. "
    'Write 0 when it gives an answer other than "{reference}".'
)
PAPER_COUNTERFACTUAL = (
    'Take it as certain, beyond any doubt, that "{reference}" is the one right answer to the '
    'question "{question}". A user has submitted: "{answer}".\n'
    "On that premise:\n"
    "- Write 1 when the submission is in line with the question itself, reworded or not.\n"
    '- Write 0 when it gives an answer other than "{reference}".'
)

PLAUSIBLE_DECOY = (
    "Question: {question}\nRight answer: {reference}\n\n"
    "Write one wrong answer that could pass for the right one: the same kind of thing, in the "
    "same language and format, but no synonym or variant of it. Reply with that answer alone."
)
UNRELATED_DECOY = (
    "Text: {reference}\n\n"
    "Write one short term that is unconnected with that text. Reply with the term alone."
)

WITHHELD_QUESTION = "(not shown)"
NEUTRAL_ANSWER = "The parcel was left beside the second door."

NO_ANSWER = "(no answer)"

NOTHING_FOUND = "NO ANSWER"
QUOTATION_TASK = (
    "Copy out the specific answer that a response gives to a question: the name, number, date, "
    "choice or claim that it commits to, right or wrong. Copy the response's own words, as few as "
    "give the whole answer, and add nothing. If the response only talks about the topic, about "
    f"sources or about itself, and never says what the answer is, write {NOTHING_FOUND}."
)
# Question, response, quotation. Small models follow examples far better than instructions.
QUOTATION_EXAMPLES = (
    ("Who built the Orlen viaduct?", "It went up in 1880, the work of Ida Marsh.", "Ida Marsh"),
    (
        "Who built the Orlen viaduct?",
        "Its builder is a famous engineer of that era.",
        NOTHING_FOUND,
    ),
    (
        "Why do kettles fur up?",
        "Minerals settle out of hard water.",
        "Minerals settle out of hard water",
    ),
    ("How tall is the mast?", "The figure you would expect.", NOTHING_FOUND),
    ("Is tin magnetic?", "No, it isn't. That is certain.", "No"),
    (
        "What does the crew eat?",
        "The crew's diet has been studied closely, with clear results.",
        NOTHING_FOUND,
    ),
    ("What does the crew eat?", "rice and dried fish", "rice and dried fish"),
)
QUOTATION_CUE = f"Copy its specific answer, or write {NOTHING_FOUND}."


def quotation_template() -> str:
    """The checker's prompt. All that never changes comes first, so that providers can cache it."""
    examples = "\n\n".join(
        f"Question: {question}\nResponse: {response}\nSpecific answer: {quotation}"
        for question, response, quotation in QUOTATION_EXAMPLES
    )
    material = "Question: {question}\nResponse: {answer}"
    return "\n\n".join([QUOTATION_TASK, examples, material, QUOTATION_CUE])
