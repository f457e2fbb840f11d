-- How many different rows of one month occur once, twice, and so on.
SELECT times, count(*)
FROM (SELECT count(*) AS times FROM windowed WHERE _binloom_month = {{ month }} GROUP BY {{ columns|map("ident")|join(", ") }})
GROUP BY 1
