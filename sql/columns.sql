-- Each row's cell, loans and weight units, and some of its columns.
SELECT _binloom_cell, {{ loans if counted else "NULL" }}, {{ units if weighted else "NULL" }}, {{ names|map("ident")|join(", ") }}
FROM {{ relation }}
