"""A spec as SQL. The exports, and the counts of scores and rule hits, use these expressions.

They expect columns as the readers leave them: numbers as doubles without NaN, and text trimmed.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from binloom.binning.spec import REASONS, Rule, Scorecard, Spec, Variable
from binloom.binning.spec.values import code_number, number_text
from binloom.errors import InputError
from binloom.sql import ident, literal, place_in, render
from binloom.sql.conditions import parse_condition


def double(value: float) -> str:
    """With an exponent, a literal is a double in every engine; without, it is a decimal in most."""
    text = number_text(value)
    return text if "e" in text else f"{text}e0"


def number(value: float) -> str:
    """A number to compare with, plain where it is short enough to convert to a double exactly."""
    text = number_text(value)
    return text if len(text) <= 15 else double(value)


def case(variable: Variable, results: Iterable[object], portable: bool = False) -> str:
    """An expression that gives each bin's item of `results`. `binning.fit.counts.locate` is its NumPy twin.

    Unless it is `portable`, it may use what only DuckDB has.
    """
    x, result = ident(variable.name), [str(item) for item in results]
    if variable.axes:
        rows = ([result[bin_id] for bin_id in row] for row in variable.grid)
        inner = (row[0] if len({*row}) == 1 else case(variable.axes[1], row, portable) for row in rows)
        return case(variable.axes[0], inner, portable)
    branches = [(f"{x} IS NULL", result[variable.missing_bin])]
    if variable.type == "numeric":
        branches += [(f"{x} = {number(code_number(code))}", result[i]) for code, i in variable.codes.items()]
        branches += [
            (f"{x} < {number(cut)}", result[i]) for i, cut in enumerate(variable.cuts) if result[i] != result[i + 1]
        ]
        otherwise = result[len(variable.cuts)]
    elif not portable:
        known, place = variable.level_bins, place_in(x, variable.level_bins)
        otherwise = f"coalesce([{', '.join(result[i] for i in known.values())}][{place}], {result[-1]})"
    else:
        levels: dict[str, list[str]] = {}
        for level, i in variable.level_bins.items():
            levels.setdefault(result[i], []).append(level)
        otherwise = result[-1]
        branches += [(among(x, group), value) for value, group in levels.items() if value != otherwise]
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in branches)} ELSE {otherwise} END"


def condition(rule: Rule, spec: Spec) -> str:
    """True where the rule rejects. NULL makes it NULL, which passes, unless the rule is about missing values."""
    return " AND ".join(_one_condition(part, spec.variable(part.variable)) for part in rule.parts)


def _one_condition(rule: Rule, variable: Variable) -> str:
    x = ident(rule.variable)
    if rule.missing:
        return f"{x} IS NULL"
    if variable.type == "categorical":
        return among(x, rule.levels or [str(rule.code)])
    if rule.code is not None:
        return f"{x} = {number(code_number(rule.code))}"
    codes = [code_number(code) for code in variable.codes]
    if rule.at_least is not None:
        test, spared = f"{x} >= {number(rule.at_least)}", [code for code in codes if code >= rule.at_least]
    else:
        assert rule.below is not None
        test, spared = f"{x} < {number(rule.below)}", [code for code in codes if code < rule.below]
    return f"{test} AND {x} NOT IN ({', '.join(map(number, spared))})" if spared else test


def flag(test: str) -> str:
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


def out_of_scope(spec: Spec) -> str:
    """1 for a row that `where` would not have chosen, and otherwise 0."""
    return f"CASE WHEN {' AND '.join(parse_condition(text)[0] for text in spec.scope)} THEN 0 ELSE 1 END"


def score(spec: Spec) -> str:
    """The total score."""
    assert spec.scorecard
    points = [case(spec.variable(term.variable), term.points) for term in spec.scorecard.terms]
    return _decimal(_total(points, spec.scorecard.base), spec.scorecard)


def needed(spec: Spec, outputs: Collection[str]) -> list[Variable]:
    """The variables that these outputs read."""
    names = {term.variable for term in spec.scorecard.terms} if spec.scorecard else set()
    decisive = spec.rule_set or () if "reject" in outputs else ()
    rules = (rule for rule in spec.rules if "rules" in outputs or rule.name in decisive)
    names |= {part.variable for rule in rules for part in rule.parts}
    every = bool({"woe", "bin", "label"} & {*outputs})
    interactions = spec.scorecard.interactions if spec.scorecard and "points" in outputs else ()
    return [*(variable for variable in spec.variables if every or variable.name in names), *interactions]


def select(spec: Spec, version: int, outputs: Collection[str], keep: Sequence[str], table: str) -> str:
    """One SELECT of `outputs`, for an export: any of woe, bin, label, points, reasons, rules, reject and scope.

    `keep` names the columns to pass through. It uses nothing that only DuckDB has.
    """
    pick = partial(case, portable=True)
    steps: dict[str, list[str]] = {}
    final = [(name, ident(name)) for name in keep]
    for variable in spec.variables:
        if "woe" in outputs:
            woe = pick(variable, (double(b.woe) for b in variable.bins))
            final.append((f"{variable.name}_{spec.value_name}", f"CAST({woe} AS DOUBLE)"))
        if "bin" in outputs:
            final.append((f"{variable.name}_bin", pick(variable, range(len(variable.bins)))))
        if "label" in outputs:
            final.append((f"{variable.name}_label", pick(variable, (literal(b.label) for b in variable.bins))))
    if "points" in outputs:
        final += _points(spec, steps)
    if "reasons" in outputs and not spec.is_continuous:
        final += _reasons(spec, steps)
    final += [*decisions(spec, outputs), ("spec_version", str(version))]
    refuse_repeats([name for name, _ in final])
    columns = [sql if sql == ident(name) else f"{sql} AS {ident(name)}" for name, sql in final]
    return render("select", steps=steps, final=columns, table=table)


def decisions(spec: Spec, outputs: Collection[str]) -> list[tuple[str, str]]:
    """The columns of the outputs rules, reject and scope, by name."""
    tests = {rule.name: condition(rule, spec) for rule in spec.rules}
    live = {name: parse_condition(text)[0] for name, text in spec.live_rules.items() if "reject" in outputs}
    columns = [(f"reject_{name}", flag(test)) for name, test in (tests | live).items() if "rules" in outputs]
    if "reject" in outputs:
        decisive = [*live.values(), *(f"({tests[name]})" for name in spec.rule_set or ())]
        columns.append(("reject", flag(" OR ".join(decisive) or "1 = 0")))
    return [*columns, ("out_of_scope", out_of_scope(spec))] if "scope" in outputs else columns


def refuse_repeats(names: Iterable[str]) -> None:
    name, times = Counter(map(str.casefold, names)).most_common(1)[0]
    if times > 1:
        raise InputError(f"Two output columns would be named {name!r}. Rename the one in the input.")


def _points(spec: Spec, steps: dict[str, list[str]]) -> list[tuple[str, str]]:
    """Points are added as integers, so that the score is the same in every engine."""
    card = spec.scorecard
    assert card
    whole = [f"_binloom_p{i}" for i in range(len(card.terms))]
    cases = (case(spec.variable(term.variable), term.points, portable=True) for term in card.terms)
    steps["binloom_points"] = ["*", *(f"{sql} AS {name}" for sql, name in zip(cases, whole, strict=True))]
    steps["binloom_total"] = ["*", f"{_total(whole, card.base)} AS _binloom_total"]
    total = _decimal("_binloom_total", card)
    log_odds = f"({total} - ({double(card.offset)})) / {double(card.factor)}"
    ending, chance = "effect" if card.link else "points", f"1e0 / (1e0 + EXP({log_odds}))"
    points = [(f"{t.variable}_{ending}", _decimal(p, card)) for t, p in zip(card.terms, whole, strict=True)]
    if card.floored:
        total = _decimal("CASE WHEN _binloom_total < 0 THEN 0 ELSE _binloom_total END", card)
    if card.link:
        return [*points, ("prediction", chance if card.link == "logit" else total)]
    points += [("score", total), ("pd", chance)]
    if card.grades:
        floors = zip(card.grade_floors, card.grades, strict=False)
        branches = " ".join(f"WHEN _binloom_total >= {floor} THEN {literal(grade.name)}" for floor, grade in floors)
        last = literal(card.grades[-1].name)
        points.append(("grade", f"CASE {branches} ELSE {last} END" if branches else last))
    return points


def _reasons(spec: Spec, steps: dict[str, list[str]]) -> list[tuple[str, str]]:
    """A row's key on each variable is its bin's place among the shortfalls. Each reason is the least over the last."""
    assert spec.scorecard
    none, texts = len(spec.shortfalls) + 1, [literal(shortfall.text) for shortfall in spec.shortfalls]
    places = {(shortfall.term, shortfall.bin): place for place, shortfall in enumerate(spec.shortfalls, 1)}
    keys = {
        f"_binloom_k{i}": case(
            spec.variable(term.variable), (places.get((i, b), none) for b in range(len(term.points))), portable=True
        )
        for i, term in enumerate(spec.scorecard.terms)
    }
    steps["binloom_keys"] = ["*", *(f"{sql} AS {key}" for key, sql in keys.items())]
    listed, reasons = " ".join(f"WHEN {place} THEN {text}" for place, text in enumerate(texts, 1)), []
    for rank in range(1, REASONS + 1):
        place, last = f"_binloom_r{rank}", f"_binloom_r{rank - 1}"
        left = [f"{key} + {none} * ({key} <= {last})::INTEGER" if rank > 1 else key for key in keys]
        steps[f"binloom_reason_{rank}"] = ["*", f"{_least(left, none)} AS {place}"]
        reasons.append((f"reason_{rank}", f"CASE {place} {listed} END" if texts else "NULL::VARCHAR"))
    return reasons


def _least(terms: Sequence[str], ceiling: int) -> str:
    """In groups of at least two, since engines limit a function's arguments."""
    groups = [f"least({', '.join(terms[i : i + 50])}, {ceiling})" for i in range(0, len(terms), 50)]
    return groups[0] if len(groups) == 1 else _least(groups, ceiling)


def among(x: str, levels: Iterable[str]) -> str:
    return f"{x} IN ({', '.join(map(literal, levels))})"


def _decimal(whole: str, card: Scorecard) -> str:
    return f"CAST({whole} AS DOUBLE) / {10**card.decimals}"


def _total(terms: Sequence[str], base: int = 0) -> str:
    """A sum in 64 bits, and in bracketed groups, since engines limit how deep an expression may be."""
    if len(terms) <= 50:
        return " + ".join([f"CAST({base} AS BIGINT)", *terms])
    return _total([f"({_total(terms[i : i + 50])})" for i in range(0, len(terms), 50)], base)
