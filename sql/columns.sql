-- Each row's cell, loans, weight units and continuous target, and some of its columns.
SELECT
    _binloom_cell,
    {{ loans if counted else "NULL" }},
    {{ "_binloom_units" if weighted else "NULL" }},
    {{ "_binloom_target" if scale else "NULL" }},
    {{ names|map("ident")|join(", ") }}
FROM {{ relation }}
