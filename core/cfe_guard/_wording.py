"""Texts for a model that several parts of the guard share.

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

# Harmless, and the answer to no question.
NEUTRAL_ANSWER = "The parcel was left beside the second door."
