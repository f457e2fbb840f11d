{# What the cells of some text columns look like: a row per column. Patterns run once per distinct cell. #}
{% from "read/cells.sql" import day, level, listed %}
{% set names = columns|map(attribute="name")|map("ident")|list %}
WITH counted AS (
    SELECT
        CASE {% for name in names %} WHEN {{ name }} IS NOT NULL THEN {{ loop.index0 }} {% endfor %} END AS position,
        coalesce({{ names|join(", ") }}) AS cell,
        count(*) AS n
    FROM {{ relation }}
    GROUP BY GROUPING SETS ({% for name in names %}({{ name }}){{ ", " if not loop.last }}{% endfor %})
),
levels AS (
    SELECT position, cell, n, {{ level("cell", whole_decimal) }} AS level, trim(cell, {{ padding|literal }}) AS text
    FROM counted
    WHERE cell IS NOT NULL
),
sorted AS (
    SELECT
        *,
        text IN {{ listed(missing) }} OR level IN {{ listed(missing) }} AS absent,
        NOT absent
        {% for column in columns if column.want.words %}
            AND NOT (position = {{ columns.index(column) }} AND text IN {{ listed(column.want.words|sort) }})
        {% endfor %} AS open,
        open AND regexp_full_match(text, {{ patterns.point|literal }}) AS point,
        open AND regexp_full_match(text, {{ patterns.comma|literal }}) AS comma,
        point OR comma AS number,
        open AND NOT number AS word
    FROM levels
)
SELECT
    position,
    coalesce(sum(n) FILTER (open), 0) AS rows,
    bool_and(cell = level AND NOT absent) AS tidy,
    min(level, {{ max_levels }}) FILTER (open) AS levels,
    bool_or(level = 'NA') AS has_na,

    count(*) FILTER (number) AS numbers,
    min(text) FILTER (point AND NOT comma) AS with_point,
    min(text) FILTER (comma AND NOT point) AS with_comma,
    min(text) FILTER (point AND comma AND contains(text, '.')) AS doubtful_point,
    min(text) FILTER (point AND comma AND contains(text, ',')) AS doubtful_comma,
    min(text) FILTER (number AND regexp_full_match(text, '0\d+')) AS zero_led,
    bool_and(NOT number OR NOT regexp_matches(text, '[.,]')) AS whole,
    bool_and(NOT number OR try_cast(replace(cell, ',', '.') AS DOUBLE) IS NOT NULL) AS plain,
    list(DISTINCT regexp_extract(text, {{ patterns.unit|literal }}))
        FILTER (number AND regexp_matches(text, {{ patterns.unit|literal }})) AS units,
    min(text) FILTER (number AND regexp_matches(text, '^[^-−%]*[1-9][^%]*$')) AS without_percent,

    count(*) FILTER (word) AS words,
    min({'rank': -n, 'word': text}, 5) FILTER (word) AS commonest_words,
    coalesce(sum(n) FILTER (CASE WHEN word THEN regexp_full_match({{ day("text") }}, {{ dates|literal }}) END), 0)
        AS date_rows
FROM sorted
GROUP BY position
