{# Whether each column holds a NaN, which sorts above every number. #}
SELECT {% for name in names %}isnan(max({{ name|ident }})), {% endfor %} FROM source
