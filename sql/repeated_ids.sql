SELECT _binloom_month, count({{ id|ident }}) - count(DISTINCT {{ id|ident }}) FROM windowed GROUP BY 1
