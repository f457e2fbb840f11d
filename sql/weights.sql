SELECT {{ weight|ident }} AS weight, count(*) AS n, count_if(_binloom_outcome <> {{ UNLABELLED }})::BIGINT AS labelled
FROM windowed
GROUP BY 1
