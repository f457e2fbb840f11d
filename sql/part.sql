-- A view of some of the window's rows, and their loans by month and outcome.
CREATE VIEW {{ view }} AS FROM windowed WHERE {{ condition }};
SELECT _binloom_month, _binloom_outcome, sum(_binloom_rows)::BIGINT FROM {{ view }} GROUP BY 1, 2
