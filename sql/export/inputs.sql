{# The first step of an export. Without OFFSET, PostgreSQL would read a cell again for each of its bins. #}
{% set columns = columns|join(",\n") %}
{% if dialect == "postgres" %}
-- On a large table, this starts sooner after SET jit = off.
{% endif %}
WITH binloom_inputs AS (
{% if dialect == "postgres" %}
  SELECT {{ id ~ ", " if id }}cells.* FROM {{ table }} AS t, LATERAL (SELECT
{{ columns }}
  OFFSET 0) AS cells
{% else %}
  SELECT{{ " %s,"|format(id) if id }}
{{ columns }}
  FROM {{ table }} AS t{{ " " ~ fence if fence }}
{% endif %}
)
