-- The labelled rows: whether each is bad, and some of its numbers.
SELECT _binloom_cell % {{ OUTCOMES }} = {{ BAD }}, {{ names|map("ident")|join(", ") }}
FROM {{ relation }}
WHERE _binloom_cell % {{ OUTCOMES }} <> {{ UNLABELLED }}
