{# What the cells of some text columns look like: a row per column. Patterns run once per distinct cell. Each is
   written once, in a step of its own, because compiling one costs more than reading a small file. #}
{% from "read/cells.sql" import day, level, listed %}
WITH spelled AS (
    SELECT position, cell, n, {{ level("cell", whole_decimal) }} AS level, trim(cell, {{ padding|literal }}) AS text
    FROM cell_counts
),
matched AS (
    SELECT
        *,
        text IN {{ listed(missing) }} OR level IN {{ listed(missing) }} AS absent,
        false
        {% for column in columns %}
        {% if column.want.words and column.want.kind != "text" %}
            OR position = {{ loop.index0 }} AND text IN {{ listed(column.want.words|sort) }}
        {% endif %}
        {% endfor %} AS declared,
        regexp_full_match(text, {{ patterns.point|literal }}) AS fits_point,
        regexp_full_match(text, {{ patterns.comma|literal }}) AS fits_comma,
        regexp_extract(text, {{ patterns.unit|literal }}) AS unit
    FROM spelled
),
sorted AS (
    SELECT
        *,
        NOT (absent OR declared) AS open,
        open AND fits_point AS point,
        open AND fits_comma AS comma,
        point OR comma AS number,
        open AND NOT number AS word
    FROM matched
)
SELECT
    position,
    sum(n) FILTER (open) AS rows,
    bool_and(cell = level AND NOT absent) AS tidy,
    min(level, {{ max_levels }}) FILTER (open) AS levels,
    bool_or(level = 'NA') AS has_na,
    bool_or(lower(level) = 'nan') AS has_nan,

    count(*) FILTER (number) AS numbers,
    min(text) FILTER (point AND NOT comma) AS with_point,
    min(text) FILTER (comma AND NOT point) AS with_comma,
    min(text) FILTER (point AND comma AND contains(text, '.')) AS doubtful_point,
    min(text) FILTER (point AND comma AND contains(text, ',')) AS doubtful_comma,
    min(text) FILTER (number AND regexp_full_match(text, '0\d+')) AS zero_led,
    bool_and(NOT (number AND (contains(text, '.') OR contains(text, ',')))) AS whole,
    bool_and(NOT number OR try_cast(replace(cell, ',', '.') AS DOUBLE) IS NOT NULL) AS plain,
    list(DISTINCT unit) FILTER (number AND unit <> '') AS units,
    min(text) FILTER (number AND unit = '' AND regexp_matches(text, '^[+0.,]*[1-9]')) AS without_percent,

    count(*) FILTER (word) AS words,
    min({'rank': -n, 'word': text}, 5) FILTER (word) AS commonest_words,
    sum(CASE WHEN word AND regexp_full_match({{ day("text") }}, {{ dates|literal }}) THEN n END) AS date_rows
FROM sorted
GROUP BY position
