ALTER TABLE source RENAME TO underived;
CREATE VIEW source AS
SELECT *, {% for name, value in values.items() %}{{ value }} AS {{ name|ident }}, {% endfor %}
FROM underived
