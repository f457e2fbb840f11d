{# Every cell as text, with nothing sniffed: the sniffer drops rows and rounds numbers. #}
(
    FROM read_csv(
        {{ path|literal }}, auto_detect = false, hive_partitioning = false, strict_mode = true,
        header = false, skip = {{ skip }}, max_line_size = {{ max_line_bytes }},
        compression = 'none', delim = {{ delimiter|literal }},
        quote = '"', escape = '"', comment = '',
        columns = { {% for name in names %}{{ name }}: 'VARCHAR', {% endfor %} }
    )
{# In a file of one column, a blank row is a missing value. #}
{% if names|length > 1 and not keep_empty %}
    WHERE coalesce({% for name in names %}nullif(trim({{ name }}), ''), {% endfor %} NULL) IS NOT NULL
{% endif %}
)
