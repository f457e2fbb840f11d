-- Where the run's rows lie in the source, from 0. The views above `source` pass on the column that it gains here.
ALTER TABLE source RENAME TO unnumbered;
CREATE VIEW source AS SELECT *, row_number() OVER () - 1 AS _binloom_position FROM unnumbered;
SELECT _binloom_position AS position FROM windowed ORDER BY position
