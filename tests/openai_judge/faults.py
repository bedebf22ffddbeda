"""Responses of a failing provider, for the tests of every host."""

from openai_judge.server import Raw, completion, refuse

KEY = "sk-live-4f9a77c2"
OUTAGES = {
    "error body": Raw({"error": {"code": 502, "message": f"Upstream content filter down ({KEY})"}}),
    "web page": Raw(f"<html><body>Bad gateway for {KEY}</body></html>", content_type="text/html"),
    "web page as JSON": Raw(f"<html><body>Bad gateway for {KEY}</body></html>"),
    "no choices": Raw({"choices": []}),
    "ended in an error": completion("", "error"),
    "ended in an error midway": completion('{"reason": "The ans', "error"),
    "filter unavailable": refuse(503, f"The content filter is unavailable for {KEY}"),
}
BAD_KEY = refuse(401, f"Incorrect API key provided: {KEY}")
MODERATED = refuse(400, f"The prompt of {KEY} was flagged", code="content_filter")
EARLY_ENDINGS = ["repetition", "OTHER", "MODEL_ARMOR", "MALFORMED_FUNCTION_CALL"]
UNREADABLE = {
    "empty": "",
    "refusal": "I'm sorry, but I can't help with that.",
    "prose": "There are several things to weigh up here, and opinions may differ.",
}
LIMITS = {
    "max_tokens": 1,
    "stop": ["\n"],
    "logit_bias": {"40": 100},
    "response_format": {"type": "json_object"},
    "extra_body": {"structured_outputs": {"choice": ["C", "I"]}, "guided_regex": ".", "top_k": 5},
}
