-- Exact figures for every column, from one pass over all rows.
SELECT
    count(*),
    -- A sum of row hashes is the same in any order of rows.
    sum(hash(hash({% for c in columns|sort(attribute="name") %}{{ c.name|ident }}{{ "::VARCHAR" if c.kind == "id" }}{{ ", " if not loop.last }}{% endfor %}))),
    {% for column in columns %}
    {% set x = column.name|ident %}
    {
        present: count({{ x }}),
        {% if column.kind == "number" %}
        minimum: min({{ x }}),
        maximum: max({{ x }}),
        {% elif column.kind == "text" %}
        mean_length: avg(strlen({{ x }})),
        {% endif %}
        {% for check, condition in breaches.get(column.name, {}).items() %}
        {{ check }}: count(*) FILTER ({{ condition }}),
        {% endfor %}
    },
    {% endfor %}
FROM windowed
