SELECT
    _binloom_cell,
    {{ "_binloom_units" if weighted else "NULL" }},
    {% for bin_id in bin_ids %}
    ({{ bin_id }})::USMALLINT,
    {% endfor %}
FROM {{ relation }}
