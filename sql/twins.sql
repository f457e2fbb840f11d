-- Whether any two rows are the same.
SELECT count(*) > count(DISTINCT hash({{ columns|sort|map("ident")|join(", ") }})) FROM windowed
