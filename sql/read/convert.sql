{# Convert one stored column in place, so that no later scan pays for it again. #}
ALTER TABLE source ALTER {{ name|ident }} TYPE {{ "DOUBLE" if kind == "number" else "DATE" if kind == "date" else "VARCHAR" }}
USING {{ value }}
