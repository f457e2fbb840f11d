{# Runs on PostgreSQL. The server converts what the driver would pass on in its inner form: money as a count of the
   locale's smallest coin, an instant without the session's zone, infinity as a far date, and rarer types as bytes. #}
SELECT
{% for name, type in types.items() %}
    {% if type == "money" %}{{ name }}::numeric
    {%- elif type == "timestamptz" %}CASE WHEN isfinite({{ name }}) THEN {{ name }}::timestamp END
    {%- elif type in ("timestamp", "date") %}CASE WHEN isfinite({{ name }}) THEN {{ name }} END
    {%- elif type == "oid" %}{{ name }}::bigint
    {%- elif type == "interval" %}extract(epoch FROM {{ name }})::float8 / 86400
    {%- elif type in ("opaque", "record") %}{{ name }}::text
    {%- else %}{{ name }}
    {%- endif %}{{ "," if not loop.last }}
{% endfor %}
FROM ({{ query }}) AS query ({{ types|join(", ") }})
