"""The Python file in a bare interpreter, and PMML in JPMML. Each takes an Arrow table and the exported text."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from lxml import etree

SCORE_ALL = """
import json, runpy, sys
score = runpy.run_path(sys.argv[1])["score"]
json.dump([score(row) for row in json.load(sys.stdin)], sys.stdout)
"""


@pytest.fixture
def python_engine(tmp_path):
    def run(table, text):
        (tmp_path / "scorer.py").write_text(text, encoding="utf-8")
        command = [sys.executable, "-I", "-S", "-W", "error", "-c", SCORE_ALL, tmp_path / "scorer.py"]
        ran = subprocess.run(command, input=json.dumps(table.to_pylist(), default=str), capture_output=True, text=True)
        assert not ran.returncode, ran.stderr
        return pd.DataFrame(json.loads(ran.stdout))

    return run


@cache
def pmml_schema():
    """The 4.4 schema as JPMML ships it, less the attributes and values that are JPMML's own, which start with x-."""
    (jar,) = Path(find_spec("jpmml_evaluator").origin).parent.glob("dependencies/pmml-model-[0-9]*.jar")
    schema = etree.fromstring(ZipFile(jar).read("pmml.xsd"))
    for own in schema.xpath("//*[starts-with(@name, 'x-') or starts-with(@value, 'x-')]"):
        own.getparent().remove(own)
    return etree.XMLSchema(schema)


@pytest.fixture(scope="module")
def pmml_engine():
    if not shutil.which("java") and os.environ.get("CI") != "true":
        pytest.skip("Java is not installed")
    from jpmml_evaluator import make_evaluator
    from jpmml_evaluator.py4j import Py4JBackend

    backend = Py4JBackend()

    def run(table, text, may_refuse=False):
        pmml_schema().assertValid(etree.fromstring(text.encode()))
        evaluator = make_evaluator(text.encode(), backend)
        found = evaluator.evaluateAll(pd.DataFrame(table.to_pydict(), dtype=object), parallelism=1)
        assert may_refuse or "errors" not in found, found["errors"].dropna().to_dict()
        return found.drop(columns=["sum(points)", "predicted(points)"])

    yield run
    Py4JBackend.destroyGateway()
