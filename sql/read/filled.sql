{# How many cells of a relation are filled. Counting them reads every one. #}
SELECT count({{ value if value is defined else "COLUMNS(*)" }}) FROM {{ relation }}
