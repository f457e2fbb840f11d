{# The column `x`, of any type, as the text that `export/derived.sql` reads a date from. #}
{% import "export/engine.sql" as engine with context %}
LOWER({{ engine.trimmed(engine.as_text(x), " ") }})
