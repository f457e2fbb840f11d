{# How many cells of a relation are filled. Counting them reads every one. #}
SELECT count({{ name|ident if name is defined else "COLUMNS(*)" }}) FROM {{ relation }}
