SELECT
    {% for column in columns %}
    {% set x = column.name|ident %}
    {"distinct": count(DISTINCT {{ x }}){{ ", whole: bool_and(%s = trunc(%s))"|format(x, x) if column.kind == "number" }}},
    {% endfor %}
FROM windowed
