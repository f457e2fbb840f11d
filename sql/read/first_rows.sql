CREATE OR REPLACE TABLE first_rows AS FROM {{ relation }} LIMIT {{ rows }}
