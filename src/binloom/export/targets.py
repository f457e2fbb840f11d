"""The exports that are one template each, filled in from a `Card`."""

import ast
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any
from xml.etree import ElementTree

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from binloom import __version__
from binloom.binning.spec import expression, inputs, numerals, values
from binloom.errors import InputError
from binloom.export import dates
from binloom.export.card import Card, refuse


def export_python(card: Card) -> str:
    return _render("scorer.py.jinja", card, source=_source)


def export_pmml(card: Card) -> str:
    root = ElementTree.fromstring(_render("scorecard.pmml.jinja", card, escape=_xml, baselines=_baselines(card)))
    ElementTree.indent(root)
    ElementTree.register_namespace("", root.tag[1:].partition("}")[0])
    text = ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()
    return text.replace("\r", "&#13;") + "\n"  # a reader would take a bare one for a line feed


def _render(template: str, card: Card, escape: Callable[[Any], Markup] | None = None, **extras: Any) -> str:
    """`escape` is applied to everything that the template prints."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=bool(escape),
        finalize=escape,
    )
    templates.filters["repr"], templates.globals["enumerate"] = repr, enumerate
    spelling = {"inputs": inputs, "numerals": numerals, "values": values, "dates": dates}
    extras["largest_quantity"] = expression.LARGEST_QUANTITY
    return templates.get_template(template).render(card=card, release=__version__, refuse=refuse, **spelling, **extras)


def _source(module: ModuleType, *names: str) -> str:
    """These constants, functions and classes as they are written, so that the Python file spells as `score` does."""
    text, found = inspect.getsource(module), {}
    for node in ast.parse(text).body:
        if written := re.match(r"(def |class )?(\w+).*", ast.get_source_segment(text, node) or "", re.DOTALL):
            found[written[2]] = f"\n\n{written[0]}" if written[1] else written[0]
    return "\n".join(found[name] for name in names)


def _xml(value: Any) -> Markup:
    if isinstance(value, Markup):
        return value
    if banned := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text := str(value)):
        advice = "Export Python or SQL, or clean the data and rebin."
        raise InputError(f"PMML cannot hold {text!r}, because XML has no character {banned[0]!r}. {advice}")
    return Markup(re.sub('[&<>"\t\n\r]', lambda character: f"&#{ord(character[0])};", text))


def _baselines(card: Card) -> list[float]:
    """Each term's baseline score, within two last decimals of its reference.

    An evaluator ranks the bins by their gaps from their baselines, and evaluators differ over ties and gaps of zero.
    These leave neither, and give the order of `Spec.shortfalls`: points are whole units, so only the order of the
    references' fractions matters.
    """
    sign = card.scorecard.direction
    parts = [divmod(round(sign * term.reference - 0.5, 6), 1) for term in card.terms]
    order = sorted(range(len(parts)), key=lambda place: (round(parts[place][1], 6), -place))
    fractions = {place: rank / (len(parts) + 1) for rank, place in enumerate(order, 1)}
    return [round(sign * (whole + fractions[place]) / card.scale, 10) for place, (whole, _) in enumerate(parts)]
