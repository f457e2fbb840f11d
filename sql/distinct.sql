SELECT
    {% for name in names %}
    {"distinct": count(DISTINCT {{ name|ident }}), whole: bool_and({{ name|ident }} = trunc({{ name|ident }}))},
    {% endfor %}
FROM windowed
