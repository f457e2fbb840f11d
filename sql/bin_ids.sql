SELECT
    _binloom_cell,
    {{ loans if counted else "NULL" }},
    {{ units if weighted else "NULL" }},
    {% for bin_id in bin_ids %}
    ({{ bin_id }})::USMALLINT,
    {% endfor %}
FROM {{ relation }}
