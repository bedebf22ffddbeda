"""What the HTML pages share: escaping, the style sheet and the names of the guard's steps."""

from pathlib import Path

from cfe_guard._tools._display import visible

_STEP_NAMES = {
    "standard": "First call",
    "decoy": "False reference",
    "paper_prompt": "False reference, the paper's prompt",
    "foreign_question": "Unrelated question",
    "checker": "The checker's reply",
    "quotation": "The quotation alone",
}


def step_name(step: str) -> str:
    return _STEP_NAMES.get(step) or step.replace("_", " ").capitalize()


def render_page(template: Path, /, **values: object) -> str:
    """Fill a Jinja template, escaping every value.

    It can include `page.css`, and has the filters `visible` and `step_name`.
    """
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(visible=visible, step_name=step_name)
    return environment.get_template(template.name).render(values)
