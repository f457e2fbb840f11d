SELECT _binloom_month, sum(_binloom_rows), {% for name in names %}count({{ name|ident }}), {% endfor %}
FROM windowed
WHERE _binloom_month >= {{ first }}
GROUP BY 1
ORDER BY 1
